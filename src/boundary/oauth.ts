import { about, record, text, texts } from "../schema/build.ts";
import { SetupError } from "../schema/setup-error.ts";
import type { Redactor } from "./redactor.ts";

export interface OAuthSource {
  /** The token endpoint. */
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scopes?: readonly string[];
  /** The API that the token is for (RFC 8707). */
  readonly resource?: string;
}

export const OAUTH_SCHEMA = about(
  "A short-lived token, by OAuth client credentials.",
  record(
    {
      tokenUrl: text("The authorization server's token endpoint."),
      clientId: text("This gateway's client id."),
      clientSecret: text("Its secret, as ${NAME}."),
      scopes: texts("The scopes of this secret."),
      resource: text("The API that the token is for."),
    },
    ["tokenUrl", "clientId", "clientSecret"],
  ),
);

const REQUEST_MS = 10_000;
const EARLY_MS = 30_000;
const UNSTATED_LIFE_S = 60;

/** Gives a token that is cached until shortly before it expires. Parallel calls share one request. */
export function oauthTokens(source: OAuthSource, redactor: Redactor): () => Promise<string> {
  const url = URL.canParse(source.tokenUrl) ? new URL(source.tokenUrl) : undefined;
  if (
    url?.protocol !== "https:" &&
    !(url?.protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname))
  ) {
    throw new SetupError("tokenUrl must be an https URL, or an http one on loopback.", ["oauth", "tokenUrl"]);
  }
  redactor.add(source.clientSecret, true);
  let cached: { readonly token: Promise<string>; until: number } | undefined;
  return () => {
    if (cached && performance.now() < cached.until) return cached.token;
    const asked = performance.now();
    const token = requestToken(source).then(
      ({ access_token, expires_in = UNSTATED_LIFE_S }) => {
        entry.until = asked + expires_in * 1000 - Math.min(EARLY_MS, expires_in * 250);
        return access_token;
      },
      (error: unknown) => {
        cached = undefined;
        throw error;
      },
    );
    const entry = { token, until: Number.POSITIVE_INFINITY };
    cached = entry;
    return token;
  };
}

async function requestToken({
  tokenUrl,
  clientId,
  clientSecret,
  scopes = [],
  resource,
}: OAuthSource): Promise<{ access_token: string; expires_in?: number }> {
  const oauth = await import("oauth4webapi");
  const [server, client] = [{ issuer: tokenUrl, token_endpoint: tokenUrl }, { client_id: clientId }];
  const parameters = { ...(scopes.length > 0 && { scope: scopes.join(" ") }), ...(resource && { resource }) };
  const options = { signal: AbortSignal.timeout(REQUEST_MS), [oauth.allowInsecureRequests]: true };
  const response = await oauth.clientCredentialsGrantRequest(
    server,
    client,
    oauth.ClientSecretBasic(clientSecret),
    parameters,
    options,
  );
  return oauth.processClientCredentialsResponse(server, client, response);
}
