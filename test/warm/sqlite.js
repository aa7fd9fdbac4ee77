// The source starts a process for each connection to SQLite, and kills it to close. Here one that is at rest only lets
// go of its file, and serves the next connection. One inside a statement or a write is killed.
import childProcess from "node:child_process";
import { EventEmitter } from "node:events";

const { fork } = childProcess;
const idle = [];

/** As `fork`, but SQLite's program may get a process that has run it before. */
export const forkWarm = (program, args, options) =>
  String(program).endsWith("/sqlite-process.js")
    ? new Connection(program, args, options)
    : fork(program, args, options);

/** It has as much of the face of a `ChildProcess` as the source uses. */
class Connection extends EventEmitter {
  #process;
  #waits = true;
  #writes = false;
  #ending = false;

  constructor(program, [file], options) {
    super();
    const runner = new URL("sqlite-runner.js", import.meta.url);
    this.#process = idle.pop() ?? fork(runner, [program], options);
    this.channel = this.#process.channel;
    this.stderr = this.#process.stderr;
    this.#process.on("message", this.#onMessage).on("close", (...how) => this.emit("close", ...how));
    this.#process.send({ file, TZ: options.env.TZ }, () => {});
  }

  send(request, sent) {
    this.#waits = true;
    this.#writes = request[0].write === true;
    this.#process.send({ request }, sent);
  }

  kill(signal) {
    if (this.#ending) return;
    this.#ending = true;
    if (this.#waits || this.#writes) this.#process.kill(signal);
    else this.#process.send({ close: true }, () => {});
  }

  ref = () => this.#process?.ref();
  unref = () => this.#process?.unref();

  #onMessage = (replies) => {
    this.#waits = false;
    if (replies !== "closed") return void this.emit("message", replies);
    this.stderr.removeAllListeners("data");
    this.#process.removeAllListeners("message").removeAllListeners("close").unref();
    idle.push(this.#process);
    this.#process = undefined;
    this.emit("close", null, "SIGKILL");
  };
}
