import type { StandardSchemaV1 } from "@standard-schema/spec";
import { parseDuration } from "../schema/duration.ts";
import type { JsonObject } from "../schema/json.ts";
import { normalize } from "../schema/normalize.ts";
import { SetupError } from "../schema/setup-error.ts";
import { withInnerNames } from "./annotations.ts";
import type { FromSchema } from "./infer.ts";
import { compileInput } from "./input.ts";
import { isLibrarySchema, jsonSchemaOf, refine } from "./standard.ts";
import type { RunContext, Tool } from "./tool.ts";

/** The arguments that a tool with this `input` receives. */
export type ArgsOf<Input> = Input extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<Input> : FromSchema<Input>;

export interface ToolDefinition<Input> {
  readonly name: string;
  readonly description: string;
  readonly effect: "read" | "write";
  readonly input: Input;
  readonly timeout?: string;
  readonly run: (args: ArgsOf<Input>, context: RunContext) => unknown;
}

export function defineTool<const Input extends object>(definition: ToolDefinition<Input>): Tool {
  const { name, description, effect, input, timeout, run } = definition;
  try {
    const library = isLibrarySchema(input) ? input : undefined;
    const schema = withInnerNames(normalize(library ? jsonSchemaOf(library) : input));
    return {
      name,
      description,
      effect,
      ...compileInput(schema, { refine: library && ((args) => refine(library, args)) }),
      timeoutMs: timeout === undefined ? undefined : parseDuration(timeout),
      run: run as (args: JsonObject, context: RunContext) => unknown,
    };
  } catch (error) {
    throw error instanceof SetupError ? new SetupError(`Tool ${name}: ${error.message}`, error.at) : error;
  }
}
