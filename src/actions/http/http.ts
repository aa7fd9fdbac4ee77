import { lookup } from "node:dns/promises";
import { requireShape } from "../../schema/declared.ts";
import { LIMITS } from "../../schema/json.ts";
import { SetupError } from "../../schema/setup-error.ts";
import { type Run, refused, runOf, templatesFor } from "../action.ts";
import { HEADER_NAME, HTTP_SCHEMA, type HttpOptions } from "../options.ts";
import { joined, type Templates, type Values } from "../template.ts";
import { checkedLookup, type Resolver, readRanges } from "./addresses.ts";
import { isJsonType } from "./response.ts";
import { sender } from "./send.ts";
import { compileUrl } from "./url.ts";

const HEADER_VALUE = /^[\t -~]*$/;
const FRAMING = /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te)$/;

/**
 * A `run` that sends one guarded request, and gives JSON as a value and other text as text. Placeholders are checked
 * against `input` here, at start-up, exactly as a policy's are.
 *
 * @example
 * const input = z.object({ page: kind.slug() });
 * defineTool({ ...about, input, run: http(input, { url: "https://docs.example.com/{{page}}" }) });
 */
export function http(input: object, options: HttpOptions): Run<unknown> {
  requireShape(options, HTTP_SCHEMA);
  return compileHttp(options, templatesFor(input));
}

export function compileHttp(
  options: HttpOptions,
  templates: Templates,
  resolve: Resolver = (name) => lookup(name, { all: true }),
): Run<unknown> {
  const hasBody = options.body !== undefined;
  const { method = hasBody ? "POST" : "GET", maxBytes = LIMITS.resultBytes } = options;
  if (hasBody && (method === "GET" || method === "HEAD"))
    throw new SetupError(`A ${method} has no body. Use query, or another method.`, ["body"]);
  const target = compileUrl(options.url, options.query ?? {}, templates);
  const headers = compileHeaders(
    { ...(hasBody && { "content-type": "application/json" }), ...options.headers },
    hasBody,
    templates,
  );
  const body = options.body === undefined ? undefined : templates.json(options.body, ["body"]);
  const send = sender({
    lookup: checkedLookup(readRanges(options.allow ?? [], ["allow"]), resolve),
    allows: target.allows,
    maxBytes,
  });
  return runOf(templates, (values, signal) =>
    send(
      { url: target.render(values), method, headers: headers(values), body: JSON.stringify(body?.(values)) },
      signal,
    ),
  );
}

function compileHeaders(
  headers: Readonly<Record<string, string>>,
  hasBody: boolean,
  templates: Templates,
): (values: Values) => Record<string, string> {
  const compiled = Object.entries(headers).map(([written, value]) => {
    const [name, at] = [written.toLowerCase(), ["headers", written]];
    if (!HEADER_NAME.test(name) || FRAMING.test(name))
      throw new SetupError(`${written} is not a header that a tool can set. Remove it.`, at);
    if (!HEADER_VALUE.test(value))
      throw new SetupError(`The header ${written} holds a line break or a character outside ASCII.`, at);
    if (hasBody && name === "content-type" && !isJsonType(value))
      throw new SetupError("The body is sent as JSON, so its content-type must be a JSON type.", at);
    const parts = templates.parse(value, at);
    for (const part of parts) templates.requireClosed(part, "a header", at);
    return { name, render: joined(parts) };
  });
  return (values) =>
    Object.fromEntries(
      compiled.flatMap(({ name, render }) => {
        const value = render(values);
        if (value === undefined) return [];
        if (!HEADER_VALUE.test(value))
          throw refused(`the header ${name} would hold a line break or a character outside ASCII.`);
        return [[name, value]];
      }),
    );
}
