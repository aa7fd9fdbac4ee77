import { resolve } from "node:path";
import { Database } from "./database.ts";
import { admit } from "./ledger.ts";
import { MarkFiles } from "./mark-files.ts";
import { RunningFiles } from "./running-files.ts";
import type { Sql } from "./sql.ts";
import { dropExpired, LEDGER_TABLES, sqliteLedger } from "./sqlite-ledger.ts";
import { type Admission, type Admit, BOUNDS, type Pending, type Place, type Store } from "./store.ts";

const SWEEP_MS = 60_000;

const SCHEMA = {
  version: 1,
  tables: `${LEDGER_TABLES};
    create table state.places (
      id integer primary key, principal text not null, conversation text not null, expires integer not null,
      unique (principal, conversation)
    );
    create index state.places_by_expiry on places (expires);
    create table state.origins (
      place integer not null references places on delete cascade, origin text not null, unique (place, origin)
    );
    create index state.origins_by_age on origins (place)`,
};

const AT_PLACE = "principal = ? and conversation = ?";
const WAITING = "granted is null and expires > ?";

/** State in `state.db`, `marks/` and `running/` inside a folder, shared by every process that names the folder. */
export class SqliteStore implements Store {
  readonly shared = true;
  readonly #database: Database;
  readonly #marks: MarkFiles;
  readonly #running: RunningFiles;
  readonly #now: () => number;
  #sweptAt = 0;

  constructor(folder: string, now: () => number = () => Date.now()) {
    this.#database = new Database(resolve(folder, "state.db"), SCHEMA);
    this.#marks = new MarkFiles(resolve(folder));
    this.#running = new RunningFiles(resolve(folder));
    this.#now = now;
  }

  async admit(request: Admit): Promise<Admission> {
    for (const { calls, forget } of this.#running.abandoned()) {
      await Promise.all(calls.map((call) => this.doubt(call)));
      forget();
    }
    const judge = (sql: Sql, now = this.#now()): Admission => admit(sqliteLedger(sql, now), request);
    if (request.charges.length === 0 && !request.question) return this.#database.read(judge);
    if (request.dryRun) return this.#database.read((sql) => sql.transaction("deferred", judge));
    return this.#write((sql, now) => {
      for (const { key } of request.charges) dropExpired(sql, key, now);
      return judge(sql, now);
    });
  }

  pending(id?: string): Promise<Pending[]> {
    const [which, ...ids] = id === undefined ? ["order by rowid"] : ["and id = ?", id];
    const query = `select id, principal, body, created from approvals where ${WAITING} ${which}`;
    return this.#database.read((sql) =>
      sql
        .rows<[string, string, string, number]>(query, this.#now(), ...ids)
        .map(([id, principal, body, createdAt]) => ({ id, principal, body, createdAt })),
    );
  }

  decide(id: string, granted: boolean): Promise<boolean> {
    const query = `update approvals set granted = ?, expires = ? where id = ? and ${WAITING}`;
    return this.#write((sql, now) => sql.run(query, Number(granted), now + BOUNDS.approvalMs, id, now) === 1);
  }

  async doubt(call: string): Promise<void> {
    await this.#write((sql, now) => sql.run("insert or replace into doubts values (?, ?)", call, now + BOUNDS.doubtMs));
  }

  running(call: string): () => void {
    return this.#running.add(call);
  }

  async mark(place: Place, source: string): Promise<void> {
    this.#marks.add(place, source);
  }

  async markOf(place: Place): Promise<string | undefined> {
    return this.#marks.sourceOf(place);
  }

  async remember({ principal, conversation }: Place, origins: readonly string[]): Promise<void> {
    if (origins.length === 0) return;
    const newest = [...new Set(origins.toReversed())].slice(0, BOUNDS.origins).reverse();
    await this.#write((sql, now) => {
      sql.run(`delete from places where ${AT_PLACE} and expires <= ?`, principal, conversation, now);
      sql.run(
        "insert into places values (null, ?, ?, ?) on conflict do update set expires = excluded.expires",
        principal,
        conversation,
        now + BOUNDS.originMs,
      );
      const [place = null] =
        sql.row<[number]>(`select id from places where ${AT_PLACE}`, principal, conversation) ?? [];
      // Replacing gives a row the next rowid, so rowids are in order of age.
      sql.run("insert or replace into origins select ?, value from json_each(?)", place, newest);
      const surplus = "select rowid from origins where place = ? order by rowid desc limit -1 offset ?";
      sql.run(`delete from origins where rowid in (${surplus})`, place, BOUNDS.origins);
    });
  }

  async recall({ principal, conversation }: Place, origins: readonly string[]): Promise<boolean[]> {
    const query = `select origin from places join origins on place = id
      where ${AT_PLACE} and expires > ? and origin in (select value from json_each(?))`;
    const rows = await this.#database.read((sql) =>
      sql.rows<[string]>(query, principal, conversation, this.#now(), origins),
    );
    const known = new Set(rows.flat());
    return origins.map((origin) => known.has(origin));
  }

  async forget(principal: string, conversation?: string): Promise<number> {
    const [where, ...names] =
      conversation === undefined ? ["principal = ?", principal] : [AT_PLACE, principal, conversation];
    await this.#write((sql) => sql.run(`delete from places where ${where}`, ...names));
    return this.#marks.remove(principal, conversation);
  }

  close(): Promise<void> {
    this.#running.close();
    return this.#database.close();
  }

  /** The time is read once the lock is held. What has expired is dropped first, if that is due. */
  #write<T>(work: (sql: Sql, now: number) => T): Promise<T> {
    return this.#database.write((sql) => {
      const now = this.#now();
      if (Math.abs(now - this.#sweptAt) >= SWEEP_MS) {
        this.#sweptAt = now;
        for (const table of ["spends", "approvals", "doubts", "places"]) {
          sql.run(`delete from ${table} where expires <= ?`, now);
        }
        sql.run("delete from approvals where expires > ?", now + BOUNDS.approvalMs + BOUNDS.aheadMs);
      }
      return work(sql, now);
    });
  }
}
