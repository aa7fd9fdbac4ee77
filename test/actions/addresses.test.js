import { promisify } from "node:util";
import { expect, test } from "vitest";
import { checkedLookup, mayReach, readRanges } from "../../src/actions/http/addresses.ts";

// Nothing here opens a socket.
const NONE = readRanges([], []);
const INNER =
  "127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::a00:1 64:ff9b::a00:1 2002:a00:1::1 nonsense";

test.each(INNER.split(" "))("a name may not lead to %s", async (address) => {
  expect(await mayReach("docs.test", address, NONE)).toBe(false);
});

test.each([
  ["docs.test", "11.0.0.1", [], true],
  ["docs.test", "2a00::1", [], true],
  ["docs.test", "64:ff9b::b00:1", [], true],
  ["localhost", "127.0.0.1", [], true],
  ["localhost", "::1", [], true],
  ["localhost", "10.0.0.1", [], false],
  ["a.localhost", "127.0.0.1", [], false],
  ["docs.test", "10.1.2.3", ["10.1.0.0/16"], true],
  ["docs.test", "10.2.2.3", ["10.1.0.0/16"], false],
  ["docs.test", "fd00::1", ["fd00::1"], true],
])("%s at %s, allowing %j: %s", async (name, address, ranges, expected) => {
  expect(await mayReach(name, address, readRanges(ranges, []))).toBe(expected);
});

test("a look-up hands on the addresses that it checked, and one bad address refuses all", async () => {
  const found = [{ address: "11.0.0.1", family: 4 }];
  const lookup = promisify(checkedLookup(NONE, async () => found));
  expect(await lookup("docs.test", { all: true })).toEqual(found);
  expect(await lookup("docs.test", {})).toBe("11.0.0.1");
  found.push({ address: "10.0.0.1", family: 4 });
  await expect(lookup("docs.test", { all: true })).rejects.toMatchObject({ code: "denied", ran: "no" });
});
