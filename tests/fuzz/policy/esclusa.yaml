agents:
  support:
    tools: ["*"]
tools:
  echo: {authority: read, inputSchema: {type: object}}
  ponder: {authority: read, inputSchema: {type: object}}
  spell:
    authority: read
    # It takes twice as long for each further letter of a word that ends badly.
    inputSchema: {type: object, properties: {word: {type: string, pattern: "^(a|a)+$"}}}
