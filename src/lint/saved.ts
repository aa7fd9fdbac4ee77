import jsonc, { type Node, type ParseError } from "jsonc-parser";
import { LineCounter } from "yaml";
import { readText } from "../policy/source.ts";
import { type FieldPath, ITEMS, VALUES } from "../schema/field-path.ts";
import type { Path } from "../schema/json.ts";
import { SetupError } from "../schema/setup-error.ts";
import { wordsOf } from "../schema/words.ts";
import { listedIn } from "./definitions.ts";
import type { Target } from "./lint.ts";
import type { Position } from "./rule.ts";
import { fromDefinition } from "./subject.ts";

/** The tools of a saved list, each of which knows its lines. */
export function savedTargets(file: string, text = readText(file)): Target[] {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index, 0: end } of text.matchAll(/\r\n?|\n/g)) lines.addNewLine(index + end.length);
  const positionAt = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };
  const mistake = (offset: number, message: string): SetupError =>
    new SetupError(`${file}:${positionAt(offset).line}: ${message}`);

  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = jsonc.parseTree(text, errors, { allowTrailingComma: true });
  } catch {
    throw mistake(0, "This is nested too deeply to be a list of tools.");
  }
  if (errors[0] || !tree) {
    const cause = errors[0] ? wordsOf(jsonc.printParseErrorCode(errors[0].error)).join(" ") : "it is empty";
    throw mistake(errors[0]?.offset ?? 0, `This is not JSON (${cause}). A policy or a module is named with --config.`);
  }

  try {
    return listedIn(jsonc.getNodeValue(tree)).map(({ definition, at, schemaKey }) => {
      const tool = nodeAt(tree, at) ?? tree;
      const schema = nodeAt(tool, [schemaKey]);
      return {
        subject: fromDefinition(definition),
        positionOf({ place, key = "name" }) {
          const node =
            place && schema ? declarationOf(schema, place.path) : key === "input" ? schema : nodeAt(tool, [key]);
          return positionAt((node?.parent?.type === "property" ? node.parent : (node ?? tool)).offset);
        },
      };
    });
  } catch (error) {
    throw error instanceof SetupError ? mistake(nodeAt(tree, error.at)?.offset ?? 0, error.message) : error;
  }
}

const nodeAt = (node: Node, path: Path): Node | undefined => jsonc.findNodeAtLocation(node, [...path]);

/** The deepest part of a field path that the schema spells out, through its references and unions. */
function declarationOf(root: Node, path: FieldPath): Node {
  let node = root;
  for (const step of path) {
    const key = step === ITEMS ? ["items"] : step === VALUES ? ["additionalProperties"] : ["properties", step];
    const child = childOf(root, node, key);
    if (!child) break;
    node = child;
  }
  return node;
}

function childOf(root: Node, start: Node, key: Path): Node | undefined {
  const parts = new Set([start]);
  for (const part of parts) {
    const child = nodeAt(part, key);
    if (child) return child;
    const ref: unknown = nodeAt(part, ["$ref"])?.value;
    const target = typeof ref === "string" ? nodeAt(root, ref.split("/").slice(1)) : undefined;
    if (target) parts.add(target);
    for (const keyword of ["allOf", "anyOf", "oneOf"]) {
      for (const branch of nodeAt(part, [keyword])?.children ?? []) parts.add(branch);
    }
  }
  return undefined;
}
