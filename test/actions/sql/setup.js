import { randomUUID } from "node:crypto";
import { join } from "node:path";
import Sqlite from "libsql";
import pg from "pg";
import { onTestFinished } from "vitest";
import { openDatabase } from "../../../src/actions/sql/database.ts";
import { scratch } from "../../scratch.js";

/** A SQLite file for the current test alone. */
export function sqliteFile(script, name = "shop.db") {
  const file = join(scratch(), name);
  const database = new Sqlite(file);
  database.exec(`pragma synchronous = off; ${script}`);
  database.close();
  return file;
}

/** A PostgreSQL database for the current test alone, and a connection to watch it by. */
export async function postgresDatabase(script) {
  const server = process.env.TOOLBOUND_TEST_POSTGRES;
  if (!server) throw new Error("TOOLBOUND_TEST_POSTGRES is not set. Source .ci/postgres first.");
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const url = Object.assign(new URL(server), { pathname: name }).href;
  const [owner, admin] = [new pg.Client(server), new pg.Client(url)];
  await owner.connect();
  await owner.query(`create database ${name}`);
  await admin.connect();
  onTestFinished(async () => {
    await admin.end();
    await owner.query(`drop database ${name} with (force)`);
    await owner.end();
  });
  await admin.query(script);
  return { url, admin };
}

export function opened(options) {
  const database = openDatabase(options);
  onTestFinished(() => database.close());
  return database;
}

/** The error that `work` rejects with. */
export const failureOf = (work) =>
  work.then(
    (value) => Promise.reject(new Error(`It gave ${JSON.stringify(value)}.`)),
    (error) => error,
  );
