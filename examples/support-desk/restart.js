// A harmless stand-in for `systemctl restart NAME`: it only adds a line to that service's log.
import { appendFileSync } from "node:fs";
import { join } from "node:path";

const name = process.argv[2];
appendFileSync(join(import.meta.dirname, "data/logs", `${name}.log`), `${name} restarted\n`);
console.log(`Restarted ${name}.`);
