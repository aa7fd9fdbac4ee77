// Starting Node and loading a program costs many times what most tests then ask of it. So the programs in `REUSED` run
// in a process that has run them before. Each run has its own arguments, folder, environment, streams and exit status.
import childProcess from "node:child_process";
import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { forkWarm } from "./sqlite.js";
import { V8_OPTIONS } from "./v8.js";

const require = createRequire(import.meta.url);

/** These load next to nothing, so they share processes, and V8's options would only slow their start. */
const LIGHT = /fixtures.(list|scripted|telling)-server\.js$|faults.server\.js$/;
const REUSED = [
  LIGHT,
  /dist.cli.main\.js$/,
  /fixtures.(sdk|resource|library)-server\.js$/,
  /every-door.server\.js$/,
  /server-(filesystem|memory).dist.index\.js$/,
];

/** The manual starts this server with npx, which takes a second to find that it is installed. */
export const FILESYSTEM = require.resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
const { name, version } = require("@modelcontextprotocol/server-filesystem/package.json");
export const NPX_FILESYSTEM = `-y ${name}@${version}`;

const { fork, spawn } = childProcess;
/** The processes that wait for a run, by program. The last one has run most, so it is the fastest. */
const idle = new Map();

/** This holds for whoever starts a program from this process: a test, an SDK's client or the source. */
export function reuseProcesses(on = true) {
  childProcess.spawn = on ? spawnWarm : spawn;
  childProcess.fork = on ? forkWarm : fork;
  syncBuiltinESMExports();
}

function spawnWarm(command, args, options) {
  if (command === "npx" && args.slice(0, 2).join(" ") === NPX_FILESYSTEM)
    return spawnWarm(process.execPath, [FILESYSTEM, ...args.slice(2)], options);
  return isReused(command, args, options) ? new Run(args, options) : spawn(command, args, options);
}

function isReused(command, args, { cwd = ".", env = process.env } = {}) {
  if (command !== process.execPath && command !== "node") return false;
  if (!REUSED.some((program) => program.test(args[0]))) return false;
  if (!existsSync(cwd) || !existsSync(resolve(cwd, args[0]))) return false;
  // Node reads these only as it starts.
  if (env.NODE_OPTIONS !== process.env.NODE_OPTIONS || env.NODE_EXTRA_CA_CERTS) return false;
  // A hook reads and writes its descriptors directly.
  return args[1] !== "hook";
}

function startRunner(execArgv, waiting) {
  const runner = fork(new URL("runner.js", import.meta.url), {
    env: {},
    execArgv,
    // As the source starts a server, since it signals the whole group.
    detached: process.platform !== "win32",
    serialization: "advanced",
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  runner.stderr.resume();
  return runner.on("exit", () => waiting.includes(runner) && waiting.splice(waiting.indexOf(runner), 1));
}

/** One run of a program, with the face of a `ChildProcess`. Signals are real, and may end the process for good. */
class Run extends EventEmitter {
  exitCode = null;
  signalCode = null;
  stdout = new PassThrough();
  stderr = new PassThrough();
  stdin = new Writable({
    write: (chunk, _encoding, done) => this.#send({ input: chunk }, done),
    final: (done) => this.#send({ input: null }, done),
  });
  #runner;
  #waiting;

  constructor([script, ...args], { cwd = ".", env = process.env, stdio = [] } = {}) {
    super();
    const file = resolve(cwd, script);
    const [pool, execArgv] = LIGHT.test(file) ? [LIGHT, []] : [file, V8_OPTIONS];
    if (!idle.has(pool)) idle.set(pool, []);
    this.#waiting = idle.get(pool);
    this.#runner = this.#waiting.pop() ?? startRunner(execArgv, this.#waiting);
    this.pid = this.#runner.pid;
    this.#take();
    this.#send({ start: { file, args, cwd: resolve(cwd), env: { ...env } } });
    if (stdio[0] === "ignore") this.stdin.end();
    if (stdio[2] === "inherit") this.stderr.on("data", (chunk) => process.stderr.write(chunk));
    process.nextTick(() => this.emit("spawn"));
  }

  kill(signal) {
    return this.pid !== undefined && this.#runner.kill(signal);
  }

  #take() {
    const runner = this.#runner.on("message", this.#onMessage).on("close", this.#end);
    runner.stderr.on("data", this.#onCrash);
    for (const handle of [runner, runner.channel, runner.stderr]) handle?.ref();
  }

  #giveBack() {
    const runner = this.#runner.off("message", this.#onMessage).off("close", this.#end);
    runner.stderr.off("data", this.#onCrash);
    for (const handle of [runner, runner.channel, runner.stderr]) handle?.unref();
    this.#waiting.push(runner);
  }

  #send(message, done = () => {}) {
    if (this.pid === undefined) done();
    else this.#runner.send(message, () => done());
  }

  #onCrash = (chunk) => this.stderr.write(chunk);

  #onMessage = ({ stream, chunk, ended, status, signal }) => {
    if (stream) this[stream].write(chunk);
    else if (ended) {
      // A signal may be on its way. No more can follow without the id, so a process that still answers is fit for use.
      this.#send({ confirm: true });
      this.pid = undefined;
    } else {
      this.#giveBack();
      this.#end(status, signal);
    }
  };

  #end = (status, signal) => {
    Object.assign(this, { pid: undefined, exitCode: status, signalCode: signal });
    this.stdin.destroy();
    this.emit("exit", status, signal);
    const read = [this.stdout, this.stderr].map((stream) => stream.closed || EventEmitter.once(stream, "close"));
    for (const stream of [this.stdout, this.stderr]) stream.end().resume();
    Promise.all(read).then(() => this.emit("close", status, signal));
  };
}
