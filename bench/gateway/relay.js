// Copies bytes both ways and reads none of them: the most that any process in the middle could reach.
import { spawn } from "node:child_process";

const child = spawn(process.execPath, [process.argv[2]], { stdio: ["pipe", "pipe", "inherit"] });
process.stdin.pipe(child.stdin);
child.stdout.pipe(process.stdout);
