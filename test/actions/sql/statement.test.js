import { expect, test } from "vitest";
import { readStatement } from "../../../src/actions/sql/statement.ts";

const read = (text, dialect) => readStatement(text.split("§"), dialect).join("§");

test.each([
  ["sqlite", "select § ; -- it's done", "select §"],
  ["sqlite", "/* a /* b */ select 'it''s;', [a;'], `b;`, \"c;\", §", "select 'it''s;', [a;'], `b;`, \"c;\", §"],
  ["sqlite", "select '\\', §, a$b", "select '\\', §, a$b"],
  ["postgres", "/* a /* b */ ; */ (select §)", "(select §)"],
  [
    "postgres",
    "select E'\\';', $a$ $$; $a$, x ? 'k', a$1, b[§], §::int",
    "select E'\\';', $a$ $$; $a$, x ? 'k', a$1, b[§], §::int",
  ],
  ["postgres", "select date'\\', §", "select date'\\', §"],
])("%s reads %s", (dialect, text, code) => expect(read(text, dialect)).toBe(code));

const EITHER = [
  ["select 1; select 2", "second statement"],
  ["select 1; §", "second statement"],
  ["select '%§%'", "Value 1 is inside quotes"],
  ['select §, "§"', "Value 2 is inside quotes"],
  ["select 1 -- §", "inside a comment"],
  ["select 1 /* § */", "inside a comment"],
  ["select 'a", "never closes"],
  ["select 1 /* a", "never closes"],
  ["select $1", "Nothing would be bound to $1"],
  ["-- nothing", "without a verb"],
  ["§", "without a verb"],
  ...[
    "ATTACH § as b",
    "pragma query_only = off",
    "vacuum into §",
    "begin",
    "commit",
    "end",
    "rollback",
    "savepoint a",
    "copy t to stdout",
    "set role a",
    "do 'a'",
    "explain pragma a",
  ].map((text) => [`/**/${text}`, `cannot begin with ${text.split(" ")[0]}`]),
];

test.each([
  ...["sqlite", "postgres"].flatMap((dialect) => EITHER.map((row) => [dialect, ...row])),
  ["sqlite", "select [§]", "inside quotes"],
  ["sqlite", "select ?", "Nothing would be bound to ?"],
  ["sqlite", "select :id", "Nothing would be bound to :id"],
  ["postgres", "select $x$ § $x$", "inside quotes"],
  ["postgres", "select e'\\' § '", "inside quotes"],
  ["postgres", "select 1 /* /* */ § */", "inside a comment"],
  ["postgres", "select 1 -- a\r; select 2", "second statement"],
])("%s refuses %s", (dialect, text, reason) => expect(() => read(text, dialect)).toThrow(reason));
