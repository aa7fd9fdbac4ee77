import { createPublicKey, KeyObject } from "node:crypto";
import { exportJWK, generateKeyPair, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";
import { listen } from "../../listen.js";
import { site, tool } from "./site.js";

export const AUDIENCE = "https://mcp.example.com/mcp";
const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
export const newKey = async () => (await generateKeyPair("RS256", { extractable: true })).privateKey;
export const [KEY, OTHER_KEY] = [await newKey(), await newKey()];
export const PUBLIC_KEY = createPublicKey(KeyObject.from(KEY));
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

const EXCHANGE_PARAMETERS = ["subject_token", "subject_token_type", "requested_token_type", "resource", "scope"];

/** RFC 8693, which the server leaves to its operator. It has checked the client and its grants by now. Bob is refused. */
async function exchange(context) {
  const { params, client, provider } = context.oidc;
  if (params.subject_token_type !== ACCESS_TOKEN) throw new errors.InvalidRequest("unknown subject_token_type");
  if (!params.resource) throw new errors.InvalidTarget();
  const { payload } = await jwtVerify(params.subject_token, PUBLIC_KEY, {
    issuer: provider.issuer,
    audience: AUDIENCE,
  });
  if (payload.sub === "bob") throw new errors.InvalidGrant();
  const resourceServer = new provider.ResourceServer(params.resource, {
    accessTokenFormat: "jwt",
    scope: params.scope,
  });
  const token = new provider.AccessToken({ accountId: payload.sub, client, scope: params.scope, resourceServer });
  context.body = {
    access_token: await token.save(),
    issued_token_type: ACCESS_TOKEN,
    token_type: token.tokenType,
    expires_in: token.expiration,
  };
}

/** A real authorization server, whose clients are ann, bob and gateway. While `down`, it answers 500. */
export async function authority({ seconds = 600, claims = { customer_id: 7 } } = {}) {
  const { server, url: issuer } = await listen();
  const client = {
    client_secret: "secret",
    grant_types: ["client_credentials", EXCHANGE],
    redirect_uris: [],
    response_types: [],
  };
  const getResourceServerInfo = (_context, audience) => ({
    audience: audience.startsWith("http://127.0.0.1") ? "gateway" : audience,
    scope: "read admin",
    accessTokenFormat: "jwt",
  });
  const provider = new Provider(issuer, {
    clients: ["ann", "bob", "gateway"].map((client_id) => ({ ...client, client_id })),
    jwks: { keys: [await exportJWK(KEY)] },
    features: { clientCredentials: { enabled: true }, resourceIndicators: { getResourceServerInfo } },
    extraTokenClaims: () => claims,
    ttl: { ClientCredentials: seconds },
  });
  provider.registerGrantType(EXCHANGE, exchange, EXCHANGE_PARAMETERS);
  async function token({ name = "ann", scope = "read", resource = AUDIENCE } = {}) {
    const body = new URLSearchParams({ grant_type: "client_credentials", scope, resource });
    const headers = { authorization: `Basic ${btoa(`${name}:secret`)}` };
    return (await (await fetch(`${issuer}/token`, { method: "POST", body, headers })).json()).access_token;
  }
  const made = { issuer, token, down: false };
  const serve = provider.callback();
  server.on("request", (request, response) => (made.down ? response.writeHead(500).end() : serve(request, response)));
  return made;
}

export const guarded = ({ issuer }, rules, tools = [tool("who"), tool("admin", { scopes: ["admin"] })], more = {}) =>
  site(tools, { auth: { oauth: { issuer, audience: AUDIENCE, ...rules } } }, more);
