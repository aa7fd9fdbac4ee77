import { about, record, text, texts } from "../schema/build.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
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
  if (url.username || url.password) {
    throw new SetupError("tokenUrl must hold no credentials. Use clientId and clientSecret.", ["oauth", "tokenUrl"]);
  }
  redactor.add(source.clientSecret, true);
  let cached: { readonly token: Promise<string>; until: number } | undefined;
  return () => {
    // The wall clock, since the monotonic one stands still while a laptop sleeps.
    if (cached && Date.now() < cached.until) return cached.token;
    const asked = Date.now();
    const token = requestToken(source).then(
      ({ access_token, expires_in = UNSTATED_LIFE_S }) => {
        entry.until = asked + expires_in * 1000 - Math.min(EARLY_MS, expires_in * 250);
        return access_token;
      },
      (error: unknown) => {
        cached = undefined;
        throw new Error(`${url.origin}${url.pathname} gave no token: ${whyNoToken(error)}`);
      },
    );
    const entry = { token, until: Number.POSITIVE_INFINITY };
    cached = entry;
    return token;
  };
}

/** Never the error's cause as it is: that can hold the server's whole answer, with a token that no redactor knows. */
function whyNoToken(error: unknown): string {
  if (!(error instanceof Error)) return messageOf(error);
  if ("error" in error && typeof error.error === "string") return error.error;
  if ("status" in error && error.status === 401) return "it does not accept this clientId and clientSecret";
  if (error.cause instanceof Response) return `it answered with status ${error.cause.status}, and not as OAuth does`;
  return error instanceof TypeError && error.cause instanceof Error ? error.cause.message : error.message;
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
