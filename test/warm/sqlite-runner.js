// node sqlite-runner.js PROGRAM: the process behind sqlite.js. It runs the program once for each file.
import { syncBuiltinESMExports } from "node:module";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import threads from "node:worker_threads";

const program = process.argv[2];
let runs = 0;
let answer;
let collect;

async function open({ file, TZ }) {
  process.argv[2] = file;
  if (TZ === undefined) delete process.env.TZ;
  else process.env.TZ = TZ;
  await import(`${program}?${++runs}`);
  [, answer] = process.listeners("message");
  if (answer) process.off("message", answer);
  // The first run's thread goes on watching for the parent's end.
  threads.Worker = class {
    unref() {}
  };
  syncBuiltinESMExports();
}

/** While a flag differs from its default, Node must compile its own modules again. */
function collector() {
  setFlagsFromString("--expose-gc");
  const gc = runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  return gc;
}

function close() {
  // The driver keeps a file open until its statements have been collected.
  answer = undefined;
  collect ??= collector();
  collect();
  setImmediate(() => process.send("closed"));
}

process.on("message", (message) => {
  if (message.request) answer(message.request);
  else if (message.close) close();
  else open(message);
});
