// The TypeScript SDK's clients, for tests/features/mcp_proxy: a line of JSON in, a line out.
import { createInterface } from "node:readline";

import { auth } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const clients = [];
let signingIn;

const commands = {
  // It knows only the proxy's URL, and finds the provider from there.
  async beginSignIn(serverUrl, client_id, client_secret, redirectUrl) {
    const kept = {};
    const provider = {
      redirectUrl,
      clientMetadata: { redirect_uris: [redirectUrl] },
      clientInformation: () => ({ client_id, client_secret }),
      tokens: () => kept.tokens,
      saveTokens: (tokens) => { kept.tokens = tokens; },
      codeVerifier: () => kept.verifier,
      saveCodeVerifier: (verifier) => { kept.verifier = verifier; },
      redirectToAuthorization: (address) => { kept.address = address; },
    };
    signingIn = { provider, serverUrl };
    const transport = new StreamableHTTPClientTransport(new URL(serverUrl), { authProvider: provider });
    await new Client({ name: "test", version: "1" }).connect(transport).catch((error) => {
      if (!kept.address) throw error;
    });
    return kept.address;
  },

  async finishSignIn(authorizationCode) {
    await auth(signingIn.provider, { serverUrl: signingIn.serverUrl, authorizationCode });
    return signingIn.provider.tokens().access_token;
  },

  async connect(url, headers, roots) {
    const client = new Client({ name: "test", version: "1" }, { capabilities: roots ? { roots: {} } : {} });
    if (roots) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: roots.map((uri) => ({ uri })) }));
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    return clients.push(client) - 1;
  },

  ask: (client, method, params) => clients[client][method](params ?? undefined),

  async callPatiently(client, params, timeout) {
    const progress = [];
    const options = { timeout, resetTimeoutOnProgress: true, onprogress: (it) => progress.push(it.progress) };
    return { ...(await clients[client].callTool(params, undefined, options)), progress };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...given] = JSON.parse(line);
  const answer = await commands[command](...given).then((value) => ({ value }), (it) => ({ error: String(it) }));
  console.log(JSON.stringify(answer));
}
process.exit();
