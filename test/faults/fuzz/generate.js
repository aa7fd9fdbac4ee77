// Inputs are mostly well formed and then damaged a little, since noise alone never gets past a parser's first check.

export const some = (random, most, make) => Array.from({ length: random.below(most + 1) }, make);

const SYNTAX = [
  ..."{}[]():,;\"'`\\/*-.$#&!|>? \t\r\n\0",
  "{{",
  "}}",
  "\ufeff",
  "\ud83d",
  "é",
  "😀",
  "\u2028",
  "0",
  "1e9",
];

/** `text` after up to `most` edits: an insertion, a cut, or a piece of itself repeated elsewhere. */
export function damaged(random, text, most = 2, words = []) {
  return some(random, most, () => {}).reduce((sofar) => {
    const [at, from] = [random.below(sofar.length + 1), random.below(sofar.length + 1)];
    const piece = random.pick(["", random.pick([...SYNTAX, ...words]), sofar.slice(from, from + random.below(24))]);
    return sofar.slice(0, at) + piece + sofar.slice(at + random.pick([0, 0, 1, 4]));
  }, text);
}

export const KEYS = [
  "a",
  "b",
  "id",
  "",
  "0",
  "a.b",
  "*",
  "[]",
  "a b",
  'a"',
  "\\",
  "é😀",
  "__proto__",
  "constructor",
  "toJSON",
];

export function numberText(random) {
  const digits = (most) => `${1 + random.below(9)}${some(random, most, () => random.pick([..."00991234"])).join("")}`;
  const whole = random.pick(["0", digits(2), digits(24), `900719925474099${random.below(10)}`]);
  const fraction = random.pick(["", "", ".0", `.${digits(22)}`, `.${"0".repeat(random.below(20))}1`]);
  const exponent = random.pick(["", "", `e${digits(1)}`, `E-${digits(2)}`, `e+0${digits(2)}`]);
  return `${random.pick(["", "-"])}${whole}${fraction}${exponent}`;
}

const stringText = (random) =>
  random.pick([
    JSON.stringify(random.pick(KEYS)),
    JSON.stringify(some(random, 4, () => random.pick(SYNTAX)).join("")),
    '"\\u0061"',
  ]);

/** JSON as text, so that it can repeat a key and spell a number in any way. */
export function jsonText(random, depth = 3) {
  const space = () => random.pick(["", "", " ", "\t"]);
  const inner = () => space() + jsonText(random, depth - 1) + space();
  return random.pick([
    () => numberText(random),
    () => stringText(random),
    () => random.pick(["null", "true", "false", "1", "2"]),
    ...(depth > 0 ? [() => `[${some(random, 3, inner)}]`] : []),
    ...Array(depth > 0 ? 3 : 0).fill(() => `{${some(random, 3, () => `${stringText(random)}${space()}:${inner()}`)}}`),
  ])();
}

export function parsed(text) {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return undefined;
  }
}

/** What `work` gives, or undefined if it refuses its input in the one way that it may. */
export function unlessRefused(work) {
  try {
    return work();
  } catch (error) {
    if (error.name !== "SetupError") throw error;
    return undefined;
  }
}
