// The driver cuts text at a NUL, and ends its process at bytes that are not UTF-8. So text reaches it as hex.
import { TextDecoder } from "node:util";

const TOKEN = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\w$\x80-\uffff]+|[(),]/g;

/**
 * A statement with the same rows, whose text values are in hex. `names` are its columns, and it has no comments.
 * A query gives at most `most` rows.
 */
export function withTextInHex(statement: string, names: readonly string[], most?: number): string {
  const [change, ...items] = splitAtReturning(statement);
  if (items.length === 0) return inHex(statement, names.length, most);
  // A change cannot be a subquery, but each item that it returns can.
  const stars = items.filter((item) => item === "*").length;
  const width = (names.length - items.length) / stars + 1;
  const columns: string[] = [];
  for (const item of items) {
    if (item !== "*") columns.push(item);
    else columns.push(...names.slice(columns.length, columns.length + width).map(quoted));
  }
  return `${change} returning ${columns.map((column) => `(${inHex(`select ${column}`, 1)})`).join()}`;
}

/** Reads such values, in a database of this encoding. */
export function hexReader(encoding: string): (hex: string, column: string) => string {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  return (hex, column) => {
    try {
      return decoder.decode(Buffer.from(hex, "hex"));
    } catch {
      throw new Error(`The column ${column} holds text that is not ${encoding}. Select it with cast(… as blob).`);
    }
  };
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** The offset keeps SQLite from merging the two queries, which would compute each value twice. */
function inHex(query: string, width: number, most = -1): string {
  const columns = Array.from({ length: width }, (_, index) => `c${index}`);
  const cells = columns.map((column) => `iif(typeof(${column}) = 'text', hex(${column}), ${column})`);
  const rows = '"toolbound rows"';
  return `with ${rows}(${columns}) as (${query}) select ${cells} from (select * from ${rows} limit ${most} offset 0)`;
}

/** The statement up to `returning`, and then each item after that word. */
function splitAtReturning(statement: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of statement.matchAll(TOKEN)) {
    if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (depth === 0 && token.toLowerCase() === (parts.length === 0 ? "returning" : ",")) {
      parts.push(statement.slice(start, index).trim());
      start = index + token.length;
    }
  }
  return [...parts, statement.slice(start).trim()];
}
