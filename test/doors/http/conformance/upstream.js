// A stdio server with the tools, resources and prompts that the conformance suite asks for by name.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (words) => ({ type: "text", text: words });
const data = Buffer.from("some bytes").toString("base64");
const image = { type: "image", mimeType: "image/png", data };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded." } });
const giving =
  (...content) =>
  () => ({ content });

let edition = 0;
const TOOLS = {
  test_simple_text: giving(text("Some text.")),
  test_image_content: giving(image),
  test_audio_content: giving({ type: "audio", mimeType: "audio/wav", data }),
  test_embedded_resource: giving(embedded("test://embedded-resource")),
  test_multiple_content_types: giving(text("Three kinds."), image, embedded("test://mixed-content-resource")),
  test_error_handling: () => ({ isError: true, content: [text("It fails on purpose.")] }),
  async test_tool_with_progress({ _meta }) {
    for (const progress of [0, 50, 100]) {
      send({ method: "notifications/progress", params: { progressToken: _meta?.progressToken, progress, total: 100 } });
      await sleep(20);
    }
    return { content: [text("Done.")] };
  },
  test_trigger_tool_change() {
    edition++;
    send({ method: "notifications/tools/list_changed" });
    return { content: [text("Changed.")] };
  },
  test_elicitation: giving(text("Approved.")),
  comes_and_goes: giving(text("Here.")),
};

const PROMPTS = {
  test_simple_prompt: { needs: [], says: () => [text("A prompt.")] },
  test_prompt_with_arguments: { needs: ["arg1", "arg2"], says: ({ arg1, arg2 }) => [text(`${arg1} and ${arg2}`)] },
  test_prompt_with_embedded_resource: { needs: ["resourceUri"], says: ({ resourceUri }) => [embedded(resourceUri)] },
  test_prompt_with_image: { needs: [], says: () => [image, text("Describe it.")] },
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Some text." },
  "test://static-binary": { mimeType: "image/png", blob: data },
  "test://template/123/data": { mimeType: "application/json", text: '{"id":"123"}' },
};

const named = (name) => ({ name, description: `The suite's ${name}.` });
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} },
    serverInfo: { name: "upstream", version: "1.0.0" },
  }),
  "tools/list": () => ({
    tools: Object.keys(TOOLS)
      .filter((name) => name !== "comes_and_goes" || edition % 2 === 0)
      .map((name) => ({
        ...named(name),
        inputSchema: { type: "object", properties: { message: { type: "string" } } },
      })),
  }),
  "tools/call": (params) => TOOLS[params.name](params),
  "prompts/list": () => ({
    prompts: Object.entries(PROMPTS).map(([name, { needs }]) => ({
      ...named(name),
      arguments: needs.map((need) => ({ name: need, required: true })),
    })),
  }),
  "prompts/get": (params) => ({
    messages: PROMPTS[params.name].says(params.arguments).map((content) => ({ role: "user", content })),
  }),
  "resources/list": () => ({ resources: Object.keys(RESOURCES).map((uri) => ({ ...named(uri), uri })) }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ ...named("template"), uriTemplate: "test://template/{id}/data" }],
  }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, ...RESOURCES[uri] }] }),
};

createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (METHODS[method]) send({ id, result: await METHODS[method](params) });
  else send({ id, error: { code: -32601, message: "Method not found" } });
});
