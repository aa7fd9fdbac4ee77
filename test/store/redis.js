import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createClient } from "@redis/client";
import { onTestFinished } from "vitest";
import { scratch } from "../scratch.js";

export const PASSWORD = "p@ss/w0rd-of-redis";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Runs one command on a connection of its own. */
export async function command(url, ...words) {
  const client = await createClient({ url, RESP: 2, socket: { reconnectStrategy: false } }).connect();
  return client.sendCommand(words).finally(() => client.destroy());
}

/** A Redis for the current test alone, which keeps its data across `kill` and `start`. */
export async function ownRedis(...settings) {
  const program = process.env.TOOLBOUND_TEST_REDIS_SERVER;
  if (!program) throw new Error("These tests need Redis. Run this first: source .ci/redis");
  const port = await freePort();
  const where = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", scratch(), "--requirepass", PASSWORD];
  const url = `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`;
  let child;
  let exited;
  const redis = {
    url,
    port,
    command: (...words) => command(url, ...words),
    signal: (name) => child.kill(name),
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
    start() {
      child = spawn(program, [...where, "--save", "", "--appendonly", "yes", ...settings]);
      exited = once(child, "close");
      return new Promise((resolve, reject) => {
        let said = "";
        child.stdout.on("data", (chunk) => {
          said += chunk;
          if (/ready to accept connections/i.test(said)) resolve();
        });
        exited.then(() => reject(new Error(`Redis did not start: ${said}`)), reject);
      });
    },
  };
  onTestFinished(redis.kill);
  await redis.start();
  return redis;
}
