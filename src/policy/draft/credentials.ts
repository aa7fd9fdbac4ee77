import { wordsOf } from "../../schema/words.ts";
import { credentialsIn } from "../credentials.ts";

/** Where a credential stands in a text, and what the text calls it. */
export interface Found {
  readonly start: number;
  readonly end: number;
  readonly label: string;
}

const SCHEME = "(?:(?:[Bb]earer|Basic|[Tt]oken) +)?";
const VALUE = `(?:"(?<double>(?:[^"\\\\]|\\\\.)*)"|'(?<single>[^']*)'|(?<bare>${SCHEME}[^\\s"';&]+))`;
/** `KEY=x`, `Key: x`, `"key": "x"` and `--key x`, inside a shell's line, a header, JSON or a connection string. */
const PAIR = new RegExp(
  `(?<![\\w/.@-])(?=(?<key>[\\w.-]+)["']?(?: *= *|:(?!//) *|(?<=--[\\w-]+) +(?!-))${VALUE})`,
  "dg",
);
/** One setting alone, whose value may hold anything, unless another setting follows it. */
const WHOLE_PAIR = /^(?=-|(?!.*(?: -|;[\w ]+=)))([\w.-]+)=(.*)$/ds;
const WORD = /[a-z][\w+.-]*:\/\/[^\s"']+|[^\s"',;=]+=*/gi;
const UUID = /(?<![\w-])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![\w-])/gi;
const ISSUED = /^(?:[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|hf_|ntn_|tvly-)[\w-]{12,}$/;
/** Under such a name even `1234`, or what reads like a path, is a credential. */
const CERTAIN = /(?:password|passwd|passphrase|secret|token|(?:api|access) ?key)$/;
const NO_VALUE = /^(?:true|false|none|null|\s*)$/i;

/**
 * The credentials in a setting that a person wrote, in order. It looks inside the text too, and errs towards finding
 * one: a harmless value only becomes a variable.
 *
 *     findCredentials("", "--api-key=abc"); // [{ start: 10, end: 13, label: "--api-key" }]
 */
export function findCredentials(name: string, text: string): Found[] {
  const found = inValue(name, text, 0);
  const whole = WHOLE_PAIR.exec(text);
  if (whole) found.push(...inValue(whole[1] ?? "", whole[2] ?? "", whole.indices?.[2]?.[0] ?? 0));
  for (const { groups = {}, indices } of text.matchAll(PAIR)) {
    const [start, end] = indices?.groups?.double ?? indices?.groups?.single ?? indices?.groups?.bare ?? [0, 0];
    if (groups.key !== "sha256") found.push(...inValue(groups.key ?? "", text.slice(start, end), start));
  }
  for (const { 0: word, index } of text.matchAll(WORD)) found.push(...inValue("", word, index));
  return merged(found);
}

/** The name that an argument's value goes by: the option before it. */
export function optionBefore(words: readonly string[], at: number): string {
  const before = words[at - 1] ?? "";
  const takesIt =
    /^--?[\w-]+$/.test(before) && !/^--no-/.test(before) && !/^--?[a-z][a-z-]*(?:=|$)/.test(words[at] ?? "");
  return takesIt ? before : "";
}

/** Overlapping findings become one, with the label of the first. */
export function merged(found: readonly Found[]): Found[] {
  const apart: Found[] = [];
  for (const next of found.toSorted((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && next.start < last.end) apart[apart.length - 1] = { ...last, end: Math.max(last.end, next.end) };
    else apart.push(next);
  }
  return apart;
}

/** Each place where `credential` stands in `text`. */
export function placesOf(credential: string, text: string, label: string): Found[] {
  const found: Found[] = [];
  for (let at = text.indexOf(credential); at >= 0; at = text.indexOf(credential, at + credential.length)) {
    found.push({ start: at, end: at + credential.length, label });
  }
  return found;
}

function inValue(label: string, value: string, offset: number): Found[] {
  const isUrl = /^[a-z][\w+.-]*:\/\//i.test(value);
  const password = isUrl ? /^[^/]*\/\/[^/:@]*:([^/]+)@/d.exec(value) : null;
  const credentials = [
    ...credentialsIn(label, value).filter((credential) => credential !== password?.[1]),
    ...(value.match(UUID) ?? []).filter((id) => isUrl || id === value),
    ...(ISSUED.test(value) ? [value] : []),
  ];
  if (credentials.length === 0 && CERTAIN.test(wordsOf(label).join(" ")) && !NO_VALUE.test(value)) {
    credentials.push(value.replace(new RegExp(`^${SCHEME}(?=.)`), ""));
  }
  const found = credentials.flatMap((credential) => placesOf(credential, value, label));
  const [start, end] = password?.indices?.[1] ?? [];
  if (start !== undefined && end !== undefined) found.push({ start, end, label: "password" });
  return found.map((place) => ({ ...place, start: place.start + offset, end: place.end + offset }));
}
