import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { connectPostgres } from "../../../src/actions/sql/postgres.ts";
import { PATIENTLY } from "../../fixtures/processes.js";

test("a login that the driver gives up leaves no socket open", async () => {
  const sockets = [];
  const asksForUnknownMethod = Buffer.from("R\0\0\0\x11\0\0\0\x0aUNKNOWN\0\0");
  const server = createServer((socket) => sockets.push(socket.once("data", () => socket.write(asksForUnknownMethod))));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const failure = await connectPostgres(`postgres://ann:word@127.0.0.1:${server.address().port}/shop`).catch((e) => e);
  expect(failure).toMatchObject({ code: "unavailable", cause: { message: expect.stringContaining("SASL") } });
  await expect.poll(() => sockets.map(({ destroyed }) => destroyed), PATIENTLY).toEqual([true]);
});
