import type Libsql from "libsql";

type Value = string | number | null;
/** A list is for `json_each`. */
type Parameter = Value | readonly string[];

// Text is stored as JSON. The driver would cut it at a NUL and replace a lone surrogate, making two names one.
function encode(value: Parameter): Value {
  if (typeof value === "number" || value === null) return value;
  return JSON.stringify(typeof value === "string" ? value : value.map(encode));
}

const decode = (row: unknown): unknown =>
  Array.isArray(row) ? row.map((value) => (typeof value === "string" ? JSON.parse(value) : value)) : undefined;

/** Prepared statements on one connection. Rows are tuples, in the order of the query's columns. */
export class Sql {
  readonly connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();

  /** `connection` is to an empty database in memory, and gets the file as `state`. */
  constructor(connection: Libsql.Database, file: string) {
    this.connection = connection;
    connection.prepare("attach ? as state").run([file]);
  }

  /** The driver closes a connection only once its statements are collected. An attached file can be let go at once. */
  close(): void {
    try {
      this.connection.exec("detach state");
    } catch {
      // A statement that met a lock still counts as running, and then the file is left to the collector.
    }
    this.connection.close();
  }

  row<Row extends Value[]>(query: string, ...parameters: Parameter[]): Row | undefined {
    return decode(this.#using(query, (statement) => statement.get(parameters.map(encode)))) as Row | undefined;
  }

  rows<Row extends Value[]>(query: string, ...parameters: Parameter[]): Row[] {
    return this.#using(query, (statement) => statement.all(parameters.map(encode))).map(decode) as Row[];
  }

  /** Gives the number of rows changed. */
  run(query: string, ...parameters: Parameter[]): number {
    return this.#using(query, (statement) => statement.run(parameters.map(encode))).changes;
  }

  transaction<T>(mode: "deferred" | "immediate", work: (sql: Sql) => T): T {
    this.connection.exec(`begin ${mode}`);
    try {
      const result = work(this);
      this.connection.exec("commit");
      return result;
    } catch (error) {
      // SQLite has rolled back by itself after some errors, such as a full disk.
      if (this.connection.inTransaction) this.connection.exec("rollback");
      throw error;
    }
  }

  #using<T>(query: string, use: (statement: Libsql.Statement) => T): T {
    let statement = this.#statements.get(query);
    if (!statement) {
      statement = this.connection.prepare(query);
      if (statement.reader) statement.raw();
      this.#statements.set(query, statement);
    }
    try {
      return use(statement);
    } catch (error) {
      // The driver does not reset a statement that failed.
      this.#statements.delete(query);
      throw error;
    }
  }
}
