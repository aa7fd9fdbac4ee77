import { type BoundaryOptions, createBoundary, defineTool, type Tool } from "toolbound";
import { z } from "zod";

const input = z.object({ to: z.string(), cents: z.int(), items: z.array(z.object({ price: z.int() })).optional() });
const about = { name: "t", description: "A tool.", effect: "write", input, run: () => "sent" } as const;
const plain = { type: "object", properties: { cents: { type: "integer" } } } as const;

defineTool({ ...about, limits: [{ sum: "cents", max: 9, per: "1d" }] });
defineTool({ ...about, limits: [{ sum: "items[].price", max: 9, per: "1d" }] });
defineTool({ ...about, input: plain, limits: [{ sum: "cents", max: 9, per: "1d" }] });
// @ts-expect-error Misspelt.
defineTool({ ...about, limits: [{ sum: "cent", max: 9, per: "1d" }] });
// @ts-expect-error Misspelt further in.
defineTool({ ...about, limits: [{ sum: "items[].prize", max: 9, per: "1d" }] });
// @ts-expect-error Misspelt, with plain JSON Schema.
defineTool({ ...about, input: plain, limits: [{ sum: "cent", max: 9, per: "1d" }] });
// @ts-expect-error Not a number.
defineTool({ ...about, limits: [{ sum: "to", max: 9, per: "1d" }] });

defineTool({ ...about, afterUntrusted: { origin: { to: ["user"], "items[].price": ["get_items:[].price"] } } });
// @ts-expect-error Misspelt.
defineTool({ ...about, afterUntrusted: { origin: { too: ["user"] } } });
// @ts-expect-error Misspelt beside a right one.
defineTool({ ...about, afterUntrusted: { origin: { to: ["user"], cent: ["user"] } } });
// @ts-expect-error Not a source.
defineTool({ ...about, afterUntrusted: { origin: { to: ["usr"] } } });

export const pay = defineTool({ ...about, secrets: ["bank"], run: (_args, { secrets }) => secrets.bank });
// @ts-expect-error Misspelt.
defineTool({ ...about, secrets: ["bank"], run: (_args, { secrets }) => secrets.bnak });
// @ts-expect-error Not asked for.
defineTool({ ...about, run: (_args, { secrets }) => secrets.bank });

const [state, bank] = ["memory", { env: "BANK" }];
declare const loaded: BoundaryOptions;
declare const untyped: Tool[];
createBoundary({ state, tools: [pay, defineTool(about)], secrets: { bank, spare: ({ id }) => id } });
createBoundary({ state, tools: [pay], secrets: { bank: ({ id }) => id } });
createBoundary({ state, tools: [defineTool(about)] });
createBoundary({ state, tools: [] });
createBoundary({ state, tools: untyped });
createBoundary(loaded);
createBoundary({ ...loaded, tools: [...loaded.tools, pay], secrets: { ...loaded.secrets, bank } });
// @ts-expect-error Misspelt in the tool.
createBoundary({ state, tools: [pay, defineTool({ ...about, secrets: ["bnak"] })], secrets: { bank } });
// @ts-expect-error Misspelt in the boundary.
createBoundary({ state, tools: [pay], secrets: { bnak: bank } });
// @ts-expect-error No source at all.
createBoundary({ state, tools: [pay] });
