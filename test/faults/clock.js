// For node --import: the clock runs ahead by the milliseconds in the file that the URL's query names.
import { readFileSync } from "node:fs";

const file = new URL(import.meta.url).searchParams.get("file");
const { now } = Date;
Date.now = () => now() + Number(readFileSync(file, "utf8"));
