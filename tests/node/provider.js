// oidc-provider on loopback, with a login page that asks for no password. It prints its issuer.
// tests/support/oidc.py drives it through /test.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";

console.info = console.warn = () => {}; // its advice is for production
const { Provider } = await import("oidc-provider");

const [clientId, clientSecret] = process.argv.slice(2);
const people = new Map();
let provider, issuer, fetches = 0;

function withNewKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return new Provider(issuer, {
    jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID() }] },
    clients: [{
      client_id: clientId,
      client_secret: clientSecret,
      grant_types: ["authorization_code", "client_credentials"],
      application_type: "native", // which may come back to any port of loopback
      redirect_uris: ["http://127.0.0.1/console/callback"],
    }],
    pkce: { required: () => true },
    cookies: { keys: ["for tests"] },
    claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups", "org"] },
    findAccount: (_, sub) => people.has(sub) ? { accountId: sub, claims: () => people.get(sub) } : undefined,
    formats: { customizers: { jwt: (_, token, jwt) => { Object.assign(jwt.payload, people.get(token.accountId)); } } },
    renderError: (context, error) => { context.body = error; },
    features: {
      clientCredentials: { enabled: true },
      devInteractions: { enabled: false },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: "api", accessTokenFormat: "jwt" }),
      },
    },
  });
}

async function interact(request, response) {
  const { params, prompt, session } = await provider.interactionDetails(request, response);
  const remembered = prompt.name === "consent" && session.accountId;
  if (!remembered && request.method === "GET") {
    response.setHeader("content-type", "text/html");
    return response.end(`<!doctype html><link rel="icon" href="data:,"><form method="post">
      <label>Login <input name="login"></label><button>Continue</button></form>`);
  }
  const accountId = remembered || new URLSearchParams(await text(request)).get("login");
  if (!people.has(accountId)) {
    return provider.interactionFinished(request, response, { error: "access_denied" });
  }
  const grant = new provider.Grant({ accountId, clientId });
  grant.addOIDCScope(params.scope);
  if (params.resource) grant.addResourceScope(params.resource, "api");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const server = createServer(async (request, response) => {
  if (request.url.startsWith("/interaction/")) return interact(request, response);
  if (request.url === "/jwks") fetches += 1;
  if (!request.url.startsWith("/test/")) return provider.callback()(request, response);
  if (request.url === "/test/rotate") provider = withNewKey();
  if (request.url === "/test/people") await json(request).then((it) => people.set(it.sub, it));
  response.end(String(fetches));
});

server.listen(0, "127.0.0.1", () => {
  issuer = `http://127.0.0.1:${server.address().port}`;
  provider = withNewKey();
  console.log(issuer);
});
process.stdin.on("end", () => process.exit()).resume(); // it never outlives the tests
