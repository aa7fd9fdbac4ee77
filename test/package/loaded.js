// node loaded.js ENTRY: prints the packages and the built-in modules that importing it loads.
import { Session } from "node:inspector";

const session = new Session();
const urls = [];
session.connect();
session.post("Debugger.enable");
session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
await import(process.argv[2]);

const packages = urls.flatMap((url) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? []);
const builtIn = urls.filter((url) => url.startsWith("node:"));
console.log(JSON.stringify({ packages: [...new Set(packages)], builtIn }));
