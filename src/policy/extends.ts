import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import QuickLRU from "quick-lru";
import { type Path, SetupError } from "../base/errors.ts";
import { inPackage } from "../base/package.ts";
import { didYouMean } from "../base/wording.ts";
import { isObject, type Json, type JsonObject, own } from "../json/json.ts";
import { expandVariables, variable } from "./variables.ts";
import { locating, readText, YamlFile } from "./yaml-file.ts";

/** One file of a policy. */
interface Layer {
  readonly yaml: YamlFile;
  readonly data: JsonObject;
  /** Where its paths start, from the policy's own folder. */
  readonly start: string;
}

const PRESET = "toolbound:";
/** Maps that are one value: a mix of two files' keys would be something that neither wrote. */
const WHOLE = /^secrets\0[^\0]+$|\0afterUntrusted$|\0set\0[^\0]+$|\0input\0.+\0(const|default)$/;

/** A policy and the files that it extends, merged. It knows which file and line wrote each value. */
export class PolicySource {
  /** The policy's own file, and its folder. */
  readonly file: string;
  readonly folder: string;
  /** Not yet checked. */
  readonly data: JsonObject;
  /** In the order of merging, so the policy's own file is the last. */
  readonly #layers: Layer[] = [];
  readonly #own: Layer;

  constructor(file: string, text?: string) {
    const yaml = new YamlFile(file, text);
    this.file = file;
    this.folder = yaml.folder;
    this.#own = this.#add(yaml, ".", []);
    const { extends: _extends, ...data } = this.#layers.reduce(
      (sofar: JsonObject, next) => merge(sofar, next.data),
      {},
    );
    this.data = this.#layers.length > 1 ? { tools: {}, ...data } : data;
  }

  get files(): string[] {
    return this.#layers.map(({ yaml }) => yaml.file);
  }

  /** Where a path starts that stands at one of `places`, from the policy's folder. The last to be written decides. */
  startOf(...places: Path[]): string {
    return this.#lastWith(places).start;
  }

  positionOf(at: Path): { file: string; line: number } {
    const yaml = this.#writerOf(at);
    return { file: yaml.file, line: yaml.line(at) };
  }

  /** A message that starts with the file, the line and the path of what it is about. */
  describe(at: Path, message: string): string {
    return this.#writerOf(at).describe(at, message);
  }

  /** Runs `build`, and gives any mistake that it finds its file and line. */
  locating<T>(build: () => T): T {
    return locating(this, build);
  }

  /** The file that wrote the deepest part of `at` that the policy has. */
  #writerOf(at: Path): YamlFile {
    const end = at.findIndex((_, index) => !has(this.data, at.slice(0, index + 1)));
    return this.#lastWith([end < 0 ? at : at.slice(0, end)]).yaml;
  }

  #lastWith(places: readonly Path[]): Layer {
    return this.#layers.findLast(({ data }) => places.some((at) => has(data, at))) ?? this.#own;
  }

  /** Adds what a file extends, and then the file. `chain` holds the files that led to it. */
  #add(yaml: YamlFile, start: string, chain: readonly string[]): Layer {
    const data = yaml.data() ?? {};
    if (!isObject(data)) throw new SetupError(yaml.describe([], "The policy must be an object, as in version: 1."));
    const names = own(data, "extends") ?? [];
    const mistake = (at: Path, message: string): SetupError => new SetupError(yaml.describe(at, message));
    if (chain.length > 0 && (own(data, "version") ?? 1) !== 1) throw mistake(["version"], "must be 1.");
    if (!Array.isArray(names) || !names.every((name) => typeof name === "string"))
      throw mistake(["extends"], "must be a list of files and presets, as in [base.yaml].");
    const above = [...chain, yaml.file];
    for (const [index, written] of names.entries()) {
      const at = ["extends", index];
      const found = yaml.locating(() => find(written, yaml.file, at));
      const isIt = (file: string): boolean => existsSync(file) && realpathSync(file) === realpathSync(found.file);
      if (above.some(isIt))
        throw mistake(at, `These files extend each other in a circle: ${[...above, found.file].join(" -> ")}.`);
      // Merged again, a file that two others extend would undo what the first of them made of it.
      if (!this.files.some(isIt)) this.#add(extended(found.file), startingAt(start, found.start), above);
    }
    const layer = { yaml, data, start };
    this.#layers.push(layer);
    return layer;
  }
}

const parsed = new QuickLRU<string, { readonly text: string; readonly yaml: YamlFile }>({ maxSize: 10 });

/** A policy is read again at each edit, and what it extends is mostly far longer than it, and unchanged. */
function extended(file: string): YamlFile {
  const text = readText(file);
  const known = parsed.get(file);
  if (known?.text === text) return known.yaml;
  const yaml = new YamlFile(file, text);
  parsed.set(file, { text, yaml });
  return yaml;
}

/** The file that an entry of `extends` names, and where its paths start. A preset's start at the file that names it. */
function find(written: string, from: string, at: Path): { file: string; start: string } {
  const name = expandVariables(written, at);
  if (name.startsWith(PRESET)) return { file: presetFile(name, at), start: "." };
  const file = isAbsolute(name) ? name : join(dirname(from), name);
  if (!existsSync(file))
    throw new SetupError(`${file} does not exist. Name a file from this file's folder, or ${PRESET}NAME.`, at);
  // A variable is kept as it is written where it can be, so that one machine's folders stay out of the lock.
  return { file, start: dirname(/\}[^/\\]*$/.test(written) ? name : written) };
}

function presetFile(name: string, at: Path): string {
  const folder = fileURLToPath(inPackage("presets"));
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".yaml")) : [];
  const presets = new Map(files.map((file) => [PRESET + file.slice(0, -".yaml".length), join(folder, file)]));
  const file = presets.get(name);
  if (file) return file;
  const names = [...presets.keys()];
  throw new SetupError(
    `There is no preset ${name}${didYouMean(name, names) || `. There are: ${names.join(", ")}.`}`,
    at,
  );
}

/** A path that was written in `start`, as the policy's own file would write it. Variables stay as they are. */
export function startingAt(start: string, path: string): string {
  if (start === "." || isAbsolute(withKnownVariables(path))) return path;
  const rest = path.replace(/^\.(\/+|$)/, "");
  return rest ? `${start}/${rest}` : start;
}

/** What a path will be. A variable that is not set is taken to hold an absolute one. */
export const withKnownVariables = (path: string): string =>
  path.replace(/^\$\{(\w+)\}/, (_, name: string) => variable(name) ?? "/");

function merge(earlier: JsonObject, later: JsonObject, at: Path = []): JsonObject {
  const merged = Object.entries(later).map(([key, value]): [string, Json] => {
    const [before, here] = [own(earlier, key), [...at, key]];
    const byKey = isObject(before) && isObject(value) && !WHOLE.test(here.join("\0"));
    return [key, byKey ? merge(before, value, here) : value];
  });
  return Object.fromEntries([...Object.entries(earlier), ...merged]);
}

function has(data: unknown, [step, ...rest]: Path): boolean {
  if (step === undefined) return true;
  return typeof data === "object" && data !== null && Object.hasOwn(data, step) && has(Reflect.get(data, step), rest);
}
