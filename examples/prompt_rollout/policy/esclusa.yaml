agents:
  support:
    tools: [get_order]
    prompts: [support]
tools:
  get_order:
    authority: read
    inputSchema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
