// A stand-in for a company's handbook, on loopback. Usage: node handbook.js [PORT]
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const token = readFileSync(join(import.meta.dirname, "data/handbook.token"), "utf8");
const pages = new Map([["/escalation", "Hand a complaint to the duty manager after two replies."]]);

const server = createServer((request, response) => {
  const page = pages.get(request.url);
  const status = request.headers.authorization !== `Bearer ${token}` ? 401 : page ? 200 : 404;
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(status === 200 ? page : "");
});
server.listen(Number(process.argv[2] ?? 8377), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
