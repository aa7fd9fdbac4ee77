import { unescape as decode } from "node:querystring";
import { wordsOf } from "../schema/words.ts";

const SECRET_WORD =
  /^(.*(token|secret|password|passwd|apikey)s?|key|keys|pass|pwd|passphrase|auth|authorization|credentials?|cookie|pat|bearer|signature|session)$/;
/** As the last word, these make a name that of something about a credential: `TOKEN_URL`, `AUTH_MODE`. */
const ABOUT_WORD =
  /^(file|path|dir|url|uri|endpoint|host|port|mode|type|method|name|user|username|enabled|ttl|timeout|limit|count|header|scopes?)$/;
const ORDINARY = /^(true|false|yes|no|on|off|none|null|\d{1,5}|([~.]{0,2}|[A-Za-z]:)[/\\][\w .@/\\-]*)$/i;
const SHORTEST = 4;

/**
 * The credentials in a setting: the password in a URL, a value under a name such as `GITHUB_TOKEN`, or one that reads
 * like a generated token. A folder, a port or `true` is none.
 *
 * @example
 * credentialsIn("authorization", "Bearer abc123xyz"); // ["abc123xyz"]
 */
export function credentialsIn(name: string, value: string): string[] {
  const words = wordsOf(name);
  const named = words.some((word) => SECRET_WORD.test(word)) && !ABOUT_WORD.test(words.at(-1) ?? "");
  const bare = value.replace(/^(Bearer|Basic|Token) +/i, "").trim();
  const found = /^[a-z][\w+.-]*:\/\//i.test(bare)
    ? inUrl(bare, named)
    : (named || bare !== value.trim() ? !ORDINARY.test(bare) : looksGenerated(bare))
      ? [bare]
      : [];
  return found.filter((credential) => credential.length >= SHORTEST);
}

function inUrl(url: string, named: boolean): string[] {
  const [, user = "", password] = /^[^/]*\/\/([^/:@]*)(?::([^/]*))?@/.exec(url) ?? [];
  const query = [...new URLSearchParams(url.split("?")[1])].flatMap(([key, value]) => credentialsIn(key, value));
  const steps = url.split(/[?#]/, 1).join().split("/").slice(3).filter(looksGenerated);
  const login = password === undefined ? [user].filter(looksGenerated) : [password, decode(password)];
  return [...new Set([...(named ? [url] : []), ...login, ...query, ...steps])];
}

/** One long run that changes often between letters and digits, or between cases, as words do not. */
function looksGenerated(value: string): boolean {
  if (!/^[\w+/=.:~-]{20,}$/.test(value) || ORDINARY.test(value)) return false;
  return (value.match(/[A-Za-z\d]{16,}/g) ?? []).some(
    (run) => (run.match(/\d+|[A-Z]+|[a-z]+/g)?.length ?? 0) * 3 > run.length,
  );
}
