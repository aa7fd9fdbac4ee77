import fc from "fast-check";
import { expect, test } from "vitest";
import { explain } from "../../../src/base/errors.ts";
import { cases } from "../../effort.js";
import { failureOf } from "./setup.js";

const ORDERS = `create table orders (id integer primary key, status text, code text);
  insert into orders values (1, 'paid', '7'), (2, 'pending', '8'), (3, 'paid', '9')`;

const ids = (rows) => rows.map(({ id }) => id);

/** What holds on both databases. `open(script, options)` gives a new one. */
export function testEitherDatabase(open) {
  test("any text reaches a bound value unchanged, and changes nothing else", async () => {
    const db = await open(ORDERS);
    const syntax = fc.constantFrom(
      "'",
      '"',
      "\\",
      ";",
      "--",
      "/*",
      "$1",
      "?",
      "{{id}}",
      "{",
      "}",
      ",",
      "NULL",
      "$&",
      " ",
      "\n",
    );
    const unit = fc.oneof(syntax, fc.string({ unit: "binary", maxLength: 3 }));
    const texts = fc.string({ unit }).filter((text) => !text.includes("\0"));
    const property = fc.asyncProperty(texts, async (text) => {
      expect(await db.write()`update orders set status = ${text} where id = ${2}`).toEqual({ changed: 1 });
      expect(await db.read()`select status from orders order by id`).toEqual([
        { status: "paid" },
        { status: text },
        { status: "paid" },
      ]);
      expect(ids(await db.read()`select id from orders where status in (${[text]})`)).toEqual([2]);
    });
    await fc.assert(property, { seed: 3, numRuns: cases(300) });
  });

  test.each([
    ["a\0b", "text with a NUL"],
    [["a\0b"], "text with a NUL"],
    ["\ud800", "half of a surrogate pair"],
  ])("%j is refused rather than changed", async (value, what) => {
    const failure = await failureOf((await open(ORDERS)).read()`select id from orders where status in (${value})`);
    expect(failure).toMatchObject({ ran: "no", message: `the database cannot take ${what}.` });
  });

  test("a list binds for in and any", async () => {
    const read = (await open(ORDERS)).read();
    expect(ids(await read`select id from orders where id in (${[1, 3]}) order by id`)).toEqual([1, 3]);
    expect(ids(await read`select id from orders where id in ${[2]} and code in (${[8]})`)).toEqual([2]);
    expect(ids(await read`select id from orders where id = any(${[3]})`)).toEqual([3]);
    expect(ids(await read`select id from orders where id NOT IN ( ${[1, 3]} )`)).toEqual([2]);
    expect(ids(await read`select id from orders where id in (${[]})`)).toEqual([]);
    expect(ids(await read`select id from orders where id not in (${[]}) order by id`)).toEqual([1, 2, 3]);
    expect(ids(await read`select id from orders where id in (${1}) or id in (${2}, ${9}) order by id`)).toEqual([1, 2]);
  });

  test.each([
    [undefined, undefined, [1, 2, 3]],
    ["paid", undefined, [1, 3]],
    ["paid", [2, 3], [3]],
  ])("an absent value is NULL: %s, %j", async (status, list, expected) => {
    const rows = await (await open(ORDERS)).read()`select id from orders
      where (${status} is null or status = ${status}) and (${list} is null or id in (${list})) order by id`;
    expect(ids(rows)).toEqual(expected);
  });

  test("a whole number matches its digits in a text column", async () => {
    expect(await (await open(ORDERS)).read()`select id from orders where code = ${7} limit ${1}`).toEqual([{ id: 1 }]);
  });

  test("the database refuses a write in a read, also after a write on the same connection", async () => {
    const db = await open(ORDERS, { pool: 1 });
    expect(await db.write()`delete from orders where id = 1 returning id`).toEqual({ changed: 1, rows: [{ id: 1 }] });
    for (const refused of [db.read()`delete from orders returning id`, db.read()`delete from orders`].map(failureOf)) {
      expect(explain(await refused)).toMatch(/read-?only/);
    }
    expect(ids(await db.read()`select id from orders order by id`)).toEqual([2, 3]);
    expect(await db.write()`delete from orders where id = 1`).toEqual({ changed: 0 });
  });

  test("a failed write is undone whole, and its error is only in the cause", async () => {
    const db = await open(ORDERS, { pool: 1 });
    for (const write of [
      () => db.write()`insert into orders (id) values (4), (1)`,
      () => db.write()`insert into orders (id) values (4), (1) returning id`,
    ]) {
      const failure = await failureOf(write());
      expect(failure).toMatchObject({
        code: "tool_failed",
        ran: "yes",
        message: "the database refused the statement. Nothing was changed.",
      });
      expect(explain(failure)).toMatch(/unique/i);
    }
    expect(await db.write()`insert into orders (id) values (4)`).toEqual({ changed: 1 });
  });

  test("a refused commit is a known outcome", async () => {
    const db = await open(
      `${ORDERS}; create table lines (id integer references orders deferrable initially deferred)`,
      { pool: 1 },
    );
    const failure = await failureOf(db.write()`insert into lines values (${9})`);
    expect([failure.ran, explain(failure)]).toEqual(["yes", expect.stringMatching(/foreign key/i)]);
    await db.write()`insert into lines values (${1})`;
    expect(await db.read()`select id from lines`).toEqual([{ id: 1 }]);
  });

  test("the row cap says when it cut, and only then", async () => {
    const db = await open(ORDERS);
    const truncated = "There are more rows: the row cap cut the result after 2.";
    expect(ids(await db.read({ maxRows: 3 })`select id from orders order by id`)).toEqual([1, 2, 3]);
    expect(
      await db.read({ maxRows: 2 })`with recursive n(id) as (select 1 union all select id + 1 from n) select id from n`,
    ).toEqual([{ id: 1 }, { id: 2 }, { truncated }]);
    expect(await db.write({ maxRows: 2 })`update orders set code = 'x' returning code`).toEqual({
      changed: 3,
      rows: [{ code: "x" }, { code: "x" }, { truncated }],
    });
  });

  test("the size cap cuts too", async () => {
    const rows = await (await open(ORDERS)).read()`select ${"é".repeat(800_000)} as text from orders`;
    expect([rows.length, rows[2]]).toEqual([
      3,
      { truncated: "There are more rows: the size cap cut the result after 2." },
    ]);
  });

  test("the size cap counts the bytes of each row's JSON, escapes included", async () => {
    // With its braces, key, quotes and comma, each row takes 4,096 bytes.
    const text = `${"\u0001".repeat(681)}a`;
    const rows = await (await open(ORDERS)).read({ maxRows: 2000 })`with recursive n(i) as
      (select 1 union all select i + 1 from n where i < 1500) select ${text} as t from n`;
    expect(rows.at(-1)).toEqual({ truncated: "There are more rows: the size cap cut the result after 1024." });
  });

  test("columns of one name keep their values", async () => {
    const [row] = await (await open(ORDERS)).read()`select 1 as id, 2 as id, 3 as id_2, 4 as __proto__`;
    expect(JSON.stringify(row)).toBe('{"id":1,"id_3":2,"id_2":3,"__proto__":4}');
  });

  test("a slow statement is stopped, undone, and holds up no other", async () => {
    const db = await open(ORDERS, { pool: 2 });
    const controller = new AbortController();
    const slow = failureOf(db.write({
      signal: controller.signal,
    })`update orders set code = case when id < 3 then 'x' else
      (with recursive n(i) as (select 1 union all select 1 from n) select cast(count(*) as text) from n) end`);
    for (let turn = 0; turn < 20; turn++)
      expect(await db.read()`select code from orders where id = 1`).toEqual([{ code: "7" }]);
    controller.abort();
    expect(await slow).toMatchObject({ code: "timeout", message: "the call was cancelled." });
    // This needs the locks that the slow one held.
    expect(await db.write({ timeout: "20s" })`update orders set status = 'x' where code <> 'x'`).toEqual({
      changed: 3,
    });
  });

  test("a call that ends while it waits for a connection never runs", async () => {
    const db = await open(ORDERS, { pool: 1 });
    const slow = failureOf(
      db.read({ timeout: "600ms" })`with recursive n(i) as (select 1 union all select 1 from n) select count(*) from n`,
    );
    expect(await failureOf(db.write({ timeout: "50ms" })`delete from orders`)).toMatchObject({
      code: "timeout",
      ran: "no",
    });
    expect(await slow).toMatchObject({ code: "timeout", message: expect.stringContaining("no answer within") });
    expect(await db.read()`select count(*) as n from orders`).toEqual([{ n: 3 }]);
  });

  test("only one tagged statement runs, and none after close", async () => {
    const db = await open(ORDERS);
    expect(await db.read()`select 1 as n;`).toEqual([{ n: 1 }]);
    await expect(db.read()`select 1; delete from orders`).rejects.toThrow("second statement");
    await expect(db.read()("select 1")).rejects.toThrow("tagged template");
    await db.close();
    expect(await failureOf(db.read()`select 1`)).toMatchObject({ code: "unavailable", ran: "no" });
  });
}
