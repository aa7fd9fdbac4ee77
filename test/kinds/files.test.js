import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/json/json.ts";
import { FileError, files, readAll } from "../../src/kinds/files.ts";
import { inFolder, unless, withFile } from "../../src/kinds/held-folder.ts";
import { kind } from "../../src/kinds/zod.ts";
import { cases } from "../effort.js";
import { scratch } from "../scratch.js";

function library(options = {}) {
  const base = scratch({ "docs/a.md": "A", "docs/sub/b.md": "B", "outside/b.md": "secret" });
  const under = join(base, "docs");
  const refusal = async (promise) => {
    const error = await promise.catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FileError);
    expect(error.message).not.toMatch(new RegExp(`${base}|/proc`));
    return error.message;
  };
  const swap = (name, target) => {
    fs.renameSync(join(under, name), join(base, "was"));
    fs.symlinkSync(join(base, target), join(under, name));
  };
  const docs = files(kind.path({ under, ...options }));
  return { base, under, docs, refusal, swap, at: (name) => join(under, name) };
}

test("finds the kind on a wrapped zod schema, and takes plain options", async () => {
  const { under } = library();
  const id = kind.fileId({ under, ext: ".md" });
  const forms = [id.describe("An id.").max(9).refine(Boolean).optional(), id.nullable(), id.array()];
  for (const form of [...forms, { kind: "fileId", under, ext: ".md" }]) expect(await files(form).read("a")).toBe("A");
  for (const form of [kind.slug(), kind.path(), id.or(kind.path({ under }))])
    expect(() => files(form)).toThrow(/needs one path or fileId kind/);
});

describe("read", () => {
  test("takes a file of exactly the limit, and only a string as its name", async () => {
    const { docs, at, refusal } = library();
    fs.truncateSync(at("a.md"), LIMITS.resultBytes);
    expect((await docs.read("a.md")).length).toBe(LIMITS.resultBytes);
    expect((await docs.tail("a.md", 1)).length).toBe(LIMITS.resultBytes);
    expect(await refusal(docs.read(["a.md"]))).toBe("The path must be a string.");
  });

  test("gives what is left of a file that shrank after it was measured", async () => {
    const { under } = library();
    const shrunk = (folder) => withFile(folder, "a.md", (file, size) => readAll(file, size + 9));
    expect(await inFolder(under, [], { create: false }, shrunk)).toBe("A");
  });

  test("drops a byte-order mark, and keeps line ends", async () => {
    const { docs, at } = library();
    fs.writeFileSync(at("a.md"), "\ufeffé\r\n");
    expect(await docs.read("a.md")).toBe("é\r\n");
  });

  test.each([
    ["missing.md", /no such file/, () => {}],
    ["sub", /a folder/, () => {}],
    [".", /a folder/, () => {}],
    ["../outside/b.md", /^The path must not hold "\.\."/, () => {}],
    ["a.md", /not UTF-8/, (path) => fs.writeFileSync(path, Buffer.from("é", "latin1"))],
    ["a.md", /larger than 16 MiB/, (path) => fs.truncateSync(path, LIMITS.resultBytes + 1)],
  ])("refuses %s: %s", async (name, reason, prepare) => {
    const { docs, at, refusal } = library();
    expect(await docs.read("a.md")).toBe("A");
    prepare(at(name));
    expect(await refusal(docs.read(name))).toMatch(reason);
  });
});

test.skipIf(process.platform === "win32")("a pipe is refused without blocking, and not listed", async () => {
  const { docs, at, refusal } = library();
  execFileSync("mkfifo", [at("pipe")]);
  for (const use of [() => docs.read("pipe"), () => docs.tail("pipe", 1), () => docs.write("pipe", "x")]) {
    expect(await refusal(use())).toMatch(/a pipe/);
  }
  expect(await refusal(docs.list("pipe"))).toMatch(/not a folder/);
  expect(await docs.list()).toEqual(["a.md", "sub"]);
});

describe("write", () => {
  test("saves, makes folders, keeps the mode and leaves no draft", async () => {
    const { docs, at, under } = library();
    fs.chmodSync(at("a.md"), 0o640);
    await docs.write("a.md", "new");
    await docs.write("x/y/c.md", "deep");
    expect([await docs.read("a.md"), await docs.read("x/y/c.md")]).toEqual(["new", "deep"]);
    expect(fs.statSync(at("a.md")).mode & 0o777).toBe(0o640);
    expect(fs.readdirSync(under).sort()).toEqual(["a.md", "sub", "x"]);
  });

  test("with replace: false, exactly one of many writers wins", async () => {
    const { docs, refusal, under } = library();
    fs.chmodSync(join(under, "a.md"), 0o444);
    const writes = Array.from({ length: 8 }, (_, n) => docs.write("new.md", `${n}`, { replace: false }));
    const winners = (await Promise.allSettled(writes)).flatMap(({ status }, n) => (status === "fulfilled" ? n : []));
    expect(winners).toEqual([Number(await docs.read("new.md"))]);
    expect(await refusal(docs.write("a.md", "x", { replace: false }))).toMatch(/exists already/);
    expect(await docs.read("a.md")).toBe("A");
    expect(fs.readdirSync(under).sort()).toEqual(["a.md", "new.md", "sub"]);
  });

  test("a reader of the old file never sees the new one's bytes, and a failed write changes nothing", async () => {
    const { docs, at } = library();
    const reader = fs.openSync(at("a.md"));
    await docs.write("a.md", "new");
    expect(fs.readFileSync(reader, "utf8")).toBe("A");
    fs.closeSync(reader);
    await expect(docs.write("a.md", undefined)).rejects.toThrow();
    expect(await docs.read("a.md")).toBe("new");
  });
});

describe("a link swapped in after the check", () => {
  // A method has checked its value by the time it returns its promise, and opens nothing below `under` until later.
  test.each([
    ["sub", "outside", (docs) => docs.read("sub/b.md")],
    ["sub", "outside", (docs) => docs.tail("sub/b.md", 1)],
    ["sub", "outside", (docs) => docs.list("sub")],
    ["sub", "outside", (docs) => docs.write("sub/b.md", "B")],
    ["sub", "outside", (docs) => docs.write("sub/new/c.md", "C")],
    ["sub/b.md", "outside/b.md", (docs) => docs.read("sub/b.md")],
    ["sub/b.md", "outside/b.md", (docs) => docs.write("sub/b.md", "B")],
  ])("for %s is not followed (%#)", async (name, target, use) => {
    const { docs, base, swap, refusal } = library();
    await use(docs);
    const pending = use(docs);
    swap(name, target);
    expect(await refusal(pending)).toMatch(/changed while|not a folder/);
    expect(fs.readdirSync(join(base, "outside"))).toEqual(["b.md"]);
    expect(fs.readFileSync(join(base, "outside/b.md"), "utf8")).toBe("secret");
  });

  test.runIf(process.platform === "linux")("does not move a folder that is held", async () => {
    const { under, swap } = library();
    const reading = inFolder(under, ["sub"], { create: false }, async ({ path }) => {
      swap("sub", "outside");
      return fs.readFileSync(join(path, "b.md"), "utf8");
    });
    expect(await reading).toBe("B");
  });

  test("for a folder that is already open is not followed", async () => {
    const { under, swap, refusal } = library();
    const reading = inFolder(under, ["sub"], { create: false }, (folder) => {
      swap("sub", "outside");
      return withFile(folder, "b.md", (file) => file.readFile("utf8"));
    });
    expect(await refusal(reading)).toMatch(/changed while/);
  });
});

describe("tail", () => {
  test("agrees with splitting the whole file, across chunks", async () => {
    const { docs, at } = library();
    const piece = fc.constantFrom("\n", "\r\n", "a", "é".repeat(2 ** 15 - 1), "x".repeat(2 ** 16 - 1));
    const property = fc.asyncProperty(fc.array(piece), fc.nat(6), async (pieces, count) => {
      const text = pieces.join("");
      fs.writeFileSync(at("log"), text);
      const expected = count === 0 ? [] : text.split(/(?<=\n)/).slice(-count);
      return (await docs.tail("log", count)) === expected.join("");
    });
    await fc.assert(property, { seed: 3, numRuns: cases(300) });
  });

  test("reads only the end of a file that is too large to read", async () => {
    const { docs, at, refusal } = library();
    fs.truncateSync(at("a.md"), 4 * LIMITS.resultBytes);
    fs.appendFileSync(at("a.md"), "\none\ntwo\n");
    expect(await docs.tail("a.md", 2)).toBe("one\ntwo\n");
    expect(await refusal(docs.tail("a.md", 3))).toMatch(/Ask for fewer/);
    expect(await refusal(docs.tail("a.md", -1))).toMatch(/whole number/);
    expect(await refusal(docs.tail("a.md", 1.5))).toMatch(/whole number/);
  });
});

test("list shows only what the kind admits", async () => {
  const { docs, at, under, refusal } = library({ ext: ".md", except: ["draft*"] });
  for (const name of [".hidden.md", "notes.txt", "draft.md"]) fs.writeFileSync(at(name), "");
  const links = { "in.md": "a.md", "out.md": "../outside/b.md", "gone.md": "none.md", "shy.md": ".hidden.md" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, at(name));
  expect([await docs.list(), await docs.list("sub")]).toEqual([["a.md", "in.md", "sub"], ["b.md"]]);
  const ids = files(kind.fileId({ under, ext: ".md" }));
  expect(await ids.list()).toEqual(["a", "draft", "in"]);
  expect(await refusal(ids.list("sub"))).toMatch(/no folders/);
});

test("only the expected system error is let pass", () => {
  const failure = (code) => Object.assign(new Error(code), { code });
  expect(unless("EEXIST")(failure("EEXIST"))).toBeUndefined();
  expect(() => unless("EEXIST")(failure("ENOSPC"))).toThrow("ENOSPC");
  expect(() => unless("EEXIST")("EEXIST")).toThrow(/^EEXIST$/);
});
