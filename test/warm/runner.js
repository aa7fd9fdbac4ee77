// The process behind spawn.js. It runs one program at a time, and a run ends as a process would: when it has nothing
// left to do. One that exits, crashes or is killed takes this process with it.
import { Console } from "node:console";
import { createRequire, syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import url from "node:url";
import { noteProtected } from "../protected.js";
import { reuseProcesses } from "./spawn.js";

const { cache } = createRequire(import.meta.url);
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const timers = new Set();
let runs = 0;
let status;
let raised;
let stdin;
let forgetProtected = () => {};

// A timer that keeps no process alive would otherwise fire in a later run.
const Timeout = Object.getPrototypeOf(setTimeout(() => {}));
const { unref } = Timeout;
Timeout.unref = function () {
  timers.add(this);
  return unref.call(this);
};

// A program that has cleaned up after a signal raises it again. By then it has nothing left to do, and its run ends.
const { kill } = process;
process.kill = (pid, signal) => {
  if (pid !== process.pid || !SIGNALS.includes(signal)) return kill(pid, signal);
  raised = signal;
  return setTimeout(kill, 200, pid, signal).unref() && true;
};

// The program's own file is evaluated for each run, and so is a module that `--config` names. Their imports stay loaded.
const { pathToFileURL } = url;
url.pathToFileURL = (path) => {
  const isOwn = process.argv.slice(1).some((word) => /\.[cm]?js$/.test(word) && resolve(word) === path);
  if (!isOwn) return pathToFileURL(path);
  delete cache[path];
  return new URL(`?${runs}`, pathToFileURL(path));
};
syncBuiltinESMExports();

const send = (message) => process.send(message, () => {});

const output = (stream) =>
  new Writable({
    write(chunk, _encoding, done) {
      send({ stream, chunk });
      done();
    },
  });

const release = () => stdin && process.channel?.unref();

/** Like a pipe, standard input keeps a run alive for as long as it is read. */
function whenIdle() {
  if (!stdin.destroyed && (stdin.readableFlowing || stdin.listenerCount("readable") > 0)) process.channel?.ref();
  else end();
}

async function start({ file, args, cwd, env }) {
  stdin = new Readable({ read() {} }).on("pause", release).on("close", release);
  const [stdout, stderr] = [output("stdout"), output("stderr")];
  for (const [name, value] of Object.entries({ stdin, stdout, stderr }))
    Object.defineProperty(process, name, { value, configurable: true });
  Object.assign(console, new Console(stdout, stderr));
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
  process.chdir(cwd);
  process.argv.splice(1, Infinity, file, ...args);
  process.channel.unref();
  if (runs++ === 0 && /(main|library-server|every-door.server)\.js$/.test(file)) {
    await import("../../dist/chunks/boundary.js");
    forgetProtected = noteProtected();
  }
  raised = undefined;
  // What Node gives a program that still waits at its top level.
  status = 13;
  await import(url.pathToFileURL(file));
  status = 0;
}

function end() {
  status = process.exitCode ?? status;
  process.emit("exit", status);
  process.exitCode = undefined;
  for (const timer of timers) clearTimeout(timer);
  timers.clear();
  for (const event of [...SIGNALS, "uncaughtException", "unhandledRejection"]) process.removeAllListeners(event);
  forgetProtected();
  process.chdir(import.meta.dirname);
  stdin = undefined;
  process.channel?.ref();
  send({ ended: true });
}

reuseProcesses();
process.on("beforeExit", whenIdle);
process.on("disconnect", () => process.exit());
process.on("message", (message) => {
  if (message.start) start(message.start);
  else if (message.confirm) send(raised ? { status: null, signal: raised } : { status, signal: null });
  else stdin?.push(message.input);
});
