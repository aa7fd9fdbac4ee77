import { once } from "node:events";
import { createServer } from "node:net";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { postgresAddress } from "../../../src/actions/sql/postgres-url.ts";
import { locate } from "../../../src/kinds/path.ts";
import { PATIENTLY } from "../../fixtures/processes.js";
import { scratch } from "../../scratch.js";
import { failureOf, opened } from "./setup.js";

test("a login that the driver gives up leaves no socket open", async () => {
  const sockets = [];
  const asksForUnknownMethod = Buffer.from("R\0\0\0\x11\0\0\0\x0aUNKNOWN\0\0");
  const server = createServer((socket) => sockets.push(socket.once("data", () => socket.write(asksForUnknownMethod))));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const failure =
    await failureOf(opened({ url: `postgres://ann:word@127.0.0.1:${server.address().port}/shop` }).read()`select 1`);
  expect(failure).toMatchObject({ code: "unavailable", cause: { message: expect.stringContaining("SASL") } });
  await expect.poll(() => sockets.map(({ destroyed }) => destroyed), PATIENTLY).toEqual([true]);
});

/** The driver's reading of a URL. It connects to nothing. */
const clientFor = (url, base) => new pg.Client(postgresAddress(url, base));

test.each([
  ["postgres://ann:a%2Fb%23@db.invalid:5/shop", { password: "a/b#", host: "db.invalid", port: 5, database: "shop" }],
  [
    "postgres://ann:9% a@db.invalid/my shop?host=%2Frun%2Fdb",
    { password: "9% a", database: "my shop", host: "/run/db" },
  ],
  ["postgres://ann@/shop?host=/run/db", { user: "ann", host: "/run/db", database: "shop" }],
  ["postgresql://db.invalid/shop?ssl=false", { ssl: false, enableChannelBinding: false }],
  ["postgres://db.invalid/shop?ssl=true&channel_binding=require", { ssl: true, enableChannelBinding: true }],
  ["postgres://db.invalid/shop?sslmode=disable\n", { ssl: false }],
  ["postgres://db.invalid/shop?ssl=true\r\n", { ssl: true }],
  ["postgres://db.invalid/shop?ssl=off&sslmode=disable", { ssl: false }],
  ["postgres://db.invalid/shop?ssl=", { database: "shop" }],
])("the driver reads %j as it is meant", (url, meant) => {
  expect(clientFor(url)).toMatchObject(meant);
});

test.each([
  ["postgres://ann:hunter@db.invalid/shop?ssl=require", "write sslmode=verify-full"],
  ["postgres://ann:12#hunter@db.invalid/shop", "percent-encode"],
  ["postgres://ann:hunter/2@db.invalid/shop", "percent-encode"],
  ["postgres://ann:hunter?2@db.invalid/shop", "percent-encode"],
  ["postgres://ann:hunter@a.invalid:1,b.invalid:2/shop", "with one host"],
])("%s stops start-up, and its password is not repeated", (url, remedy) => {
  expect(opened({ url: "postgres://ann:hunter@db.invalid/shop" }).dialect).toBe("postgres");
  expect(() => opened({ url })).toThrow(remedy);
  expect(() => opened({ url })).not.toThrow("hunter");
});

test("TLS files are found from the policy's folder, and no path kind reaches the key", () => {
  const folder = scratch({ "root ca.pem": "authority", "client.key": "key" });
  const reach = () => typeof locate({ kind: "path", under: folder }, "client.key") === "string";
  const before = reach();
  const { ssl } = clientFor("postgres://db.invalid/shop?sslrootcert=root ca.pem&sslkey=./client.key", folder);
  expect([ssl.ca, ssl.key]).toEqual(["authority", "key"]);
  expect([before, reach()]).toEqual([true, false]);
});
