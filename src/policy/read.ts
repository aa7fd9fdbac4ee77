import { existsSync } from "node:fs";
import { type Check, compile } from "../schema/compile.ts";
import type { Issue } from "../schema/issue.ts";
import type { Json } from "../schema/json.ts";
import { copyJson } from "../schema/read.ts";
import { SetupError } from "../schema/setup-error.ts";
import { POLICY_SCHEMA } from "./schema.ts";
import type { Policy } from "./shape.ts";
import { Source } from "./source.ts";

/** A policy as it is written, with `${NAME}` not yet replaced. */
export interface PolicyFile {
  readonly source: Source;
  readonly written: Policy;
}

const MOST_MISTAKES = 10;
let checkShape: Check | undefined;

/** Reads a policy and checks its shape. It starts nothing, and needs no variable to be set. */
export function readPolicy(file: string, text?: string): PolicyFile {
  if (text === undefined && !existsSync(file)) {
    throw new SetupError(
      `${file} does not exist. Name a policy with --config, or draft one with: toolbound init -- COMMAND`,
    );
  }
  const source = new Source(file, text);
  const read = copyJson(source.data() ?? {}, { bytes: Number.POSITIVE_INFINITY });
  checkShape ??= compile(POLICY_SCHEMA);
  const issues = read.ok ? checkShape(read.value) : [read.issue];
  if (!read.ok || issues.length > 0) {
    throw new SetupError(
      issues
        .slice(0, MOST_MISTAKES)
        .map((issue) => source.describe(issue.path, sentence(issue)))
        .join("\n"),
    );
  }
  return { source, written: asPolicy(read.value) };
}

/** For a value that has passed `POLICY_SCHEMA`. */
export function asPolicy(value: Json): Policy {
  return value as unknown as Policy;
}

/** The checker words its messages for a model that is calling a tool. */
function sentence({ path, code, message, allowed }: Issue): string {
  const worded = code === "unknown_key" ? message.replace(/^[^;]*/, "is not a setting here") : message;
  const choices = allowed && !worded.includes("did you mean") ? `. Choose from ${allowed.join(", ")}` : "";
  return `${path.length === 0 ? "the policy " : ""}${worded}${choices}${`${worded}${choices}`.endsWith("?") ? "" : "."}`;
}
