import { SetupError } from "../schema/setup-error.ts";

/** Where a Redis server is, and how to log in. */
export interface Address {
  /** For messages: it holds no credentials. */
  readonly name: string;
  readonly host: string;
  readonly port: number;
  readonly tls: boolean;
  readonly database: number;
  readonly username: string;
  readonly password: string;
}

const FORM =
  "state is not a Redis URL. Write redis://USER:PASSWORD@HOST:PORT/DATABASE, or rediss:// for TLS. " +
  "Only HOST is required, DATABASE is a number, and any of / ? # % in the password must be percent-encoded.";

/** Reads a `redis://` URL. Its error repeats no part of it, since in a malformed URL any part may be the password. */
export function addressOf(state: string): Address {
  try {
    const { protocol, hostname, port, pathname, search, hash, username, password } = new URL(state);
    if (/^rediss?:$/.test(protocol) && hostname && /^\/?\d*$/.test(pathname + search + hash)) {
      return {
        name: `${hostname}:${port || 6379}`,
        host: hostname.replace(/^\[|\]$/g, ""),
        port: Number(port || 6379),
        tls: protocol === "rediss:",
        database: Number(pathname.slice(1)),
        username: decodeURIComponent(username),
        password: decodeURIComponent(password),
      };
    }
  } catch {}
  throw new SetupError(FORM, ["state"]);
}
