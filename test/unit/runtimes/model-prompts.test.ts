import { describe, expect, test } from "vitest";
import { ThinkTags } from "@/server/runtimes/model/think-tags";
import { plainName } from "@/server/runtimes/model/tool";
import { portableInput } from "@/server/runtimes/model/tool-schema";
import { filePart } from "@/test/support/hosting";
import { heard, standIn } from "@/test/support/model-call";

const services = [
  "compatible",
  "openai",
  "anthropic",
  "gemini",
  "deepseek",
  "llama.cpp",
  "vllm",
  "ollama",
  "mistral",
];
const find = { name: "find", input: {} };
const called = (result, callId = "call_0") => [
  heard("Look"),
  { kind: "tool-call", callId, tool: "find", input: {} },
  { kind: "tool-result", callId, tool: "find", isError: false, ...result },
];

describe("tool schemas", () => {
  const node = {
    type: "object",
    properties: { children: { type: "array", items: { $ref: "#/$defs/Node" } } },
  };
  const variant = (kind, name) => ({
    properties: { kind: { const: kind }, [name]: { type: "string" } },
    required: ["kind", name],
  });
  const schemas = {
    "tree.walk": {
      $schema: "x",
      type: "object",
      $defs: { Node: node },
      properties: { root: { $ref: "#/$defs/Node" } },
    },
    "2fa": { oneOf: [variant("sms", "phone"), variant("mail", "address")] },
    "-root": {
      $ref: "#/definitions/In",
      definitions: { In: { allOf: [variant("a", "b")], required: ["gone"] } },
    },
    empty: {},
    loose: {
      type: "object",
      properties: {
        list: { type: "array" },
        pair: { type: "array", items: [{ type: "number" }, { type: "string" }] },
        either: { type: ["string", "array", "null"] },
        optional: { anyOf: [{ type: "integer", enum: [1, 2] }, { type: "null" }], default: null },
        mixed: { enum: ["a", 1, null, ""] },
        link: { type: "string", format: "uri", pattern: "\\p{L}+", required: true },
        size: { type: "integer", format: "uint64", exclusiveMinimum: true },
        same: { $ref: "#/properties/link" },
        away: { $ref: "other.json" },
        anything: true,
        $filter: { description: "OData" },
      },
      required: ["$filter", "missing"],
    },
  };
  const toolsOf = (rewrite) =>
    Object.entries(schemas).map(([name, schema]) => ({
      name: plainName(name),
      description: "",
      inputSchema: rewrite(schema),
    }));

  test.each(["compatible", "openai", "anthropic", "gemini"])(
    "are refused by %s as written, and taken as rewritten",
    async (service) => {
      const { call } = await standIn({ service });
      if (service !== "gemini")
        await expect(call({ tools: toolsOf((schema) => schema) })).rejects.toThrow("answered 400");
      expect((await call({ tools: toolsOf((schema) => portableInput(schema).inputSchema) })).text).toBe(
        "You said: Hi",
      );
    },
  );

  test("keep what they tell the model", () => {
    const of = (name) => portableInput(schemas[name]).inputSchema;
    expect(of("2fa")).toEqual({
      type: "object",
      properties: {
        kind: { anyOf: ["sms", "mail"].map((kind) => ({ type: "string", enum: [kind] })) },
        phone: { type: "string" },
        address: { type: "string" },
      },
      required: ["kind"],
    });
    expect(of("-root").required).toEqual(["kind", "b"]);
    expect(of("tree.walk").properties.root.properties.children.items.type).toBe("object");
    expect(of("loose").properties.same).toEqual({
      type: "string",
      format: "uri",
      description: "(pattern: \\p{L}+)",
    });
  });

  test("give a renamed argument its name back", () => {
    const { inputSchema, restore } = portableInput(schemas.loose);
    expect([inputSchema.required, restore({ _filter: "a", size: 1 })]).toEqual([
      ["_filter"],
      { $filter: "a", size: 1 },
    ]);
  });

  test("that multiply through references stay small", () => {
    const level = (next) => ({
      properties: { a: { $ref: `#/$defs/${next}` }, b: { $ref: `#/$defs/${next}` } },
    });
    const $defs = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [index, level(index + 1)]));
    expect(JSON.stringify(portableInput({ ...level(0), $defs }).inputSchema).length).toBeLessThan(50_000);
  });
});

describe("a tool's files", () => {
  const files = {
    png: filePart("picture!!", { mediaType: "image/png" }),
    pdf: filePart("document!", { mediaType: "application/pdf" }),
    wav: filePart("sound!!!!", { mediaType: "audio/wav" }),
    zip: filePart("archive!!", { mediaType: "application/zip" }),
  };
  const csv = filePart("a,b", { mediaType: "text/csv" });
  const taken = {
    compatible: "png pdf wav",
    openai: "png pdf",
    anthropic: "png pdf",
    gemini: "png pdf wav",
    mistral: "png pdf wav",
  };

  test.each(services)("reach %s where it takes them, and are named where it does not", async (service) => {
    const { call, sent } = await standIn({ service });
    await call({ transcript: called({ output: "Found", files: [...Object.values(files), csv] }) });
    const request = JSON.stringify(sent());
    for (const [name, { raw, mediaType }] of Object.entries(files))
      expect(request).toContain(taken[service]?.includes(name) ? raw : `(${mediaType}) is left out`);
    expect(request).toContain("a,b");
  });

  test("keep a picture for a model that refuses only the sound beside it", async () => {
    const { call, sent } = await standIn({ service: "openai" }, { api: "chat" });
    await call({ transcript: called({ output: "Found", files: [files.png, files.wav] }) });
    expect(JSON.stringify(sent())).toMatch(new RegExp(`audio/wav. is left out.*${files.png.raw}`));
  });

  test("give way to words when the model refuses them", async () => {
    const { call, model } = await standIn({ service: "anthropic", takesFiles: false });
    await call({ transcript: called({ output: "Found", files: [files.png] }) });
    expect(model.requests[0].lastText).toContain("(image/png) is left out");
  });
});

describe("reasoning", () => {
  /** The transcript after a step in which the model thought, spoke and called a tool. */
  async function stepOn({ model, call }, reasoning, settings = {}, id = undefined) {
    model.play({ reasoning, toolCalls: [{ ...find, id }] }, "Done");
    const { notes } = await call(settings);
    const result = { kind: "tool-result", callId: notes.at(-1).callId, output: "Found", isError: false };
    return JSON.parse(JSON.stringify([heard("Hi"), ...notes, result]));
  }

  test.each([
    ["deepseek", "Hm.", ({ messages }) => messages[1].reasoning_content],
    ["deepseek", "", ({ messages }) => messages[1].reasoning_content],
    ["vllm", "Hm.", ({ messages }) => messages[1].reasoning],
    ["anthropic", " Hm.\n", ({ messages }) => messages[1].content[0].thinking],
    ["anthropic", "", ({ messages }) => messages[1].content[0].thinking],
    ["openai", "Hm.", ({ input }) => input[1].summary[0].text],
    ["gemini", "Hm.", ({ contents }) => contents[1].parts[0].text],
  ])("goes back to %s as it came: %j", async (service, reasoning, find) => {
    const server = await standIn({ service });
    await server.call({ transcript: await stepOn(server, reasoning) });
    expect([find(server.sent()), server.model.refusals]).toEqual([reasoning, []]);
  });

  test.each(services)("of another provider is not sent to %s, which still goes on", async (service) => {
    const server = await standIn({ service });
    for (const other of ["openai", "anthropic", "gemini", "deepseek"]) {
      const transcript = await stepOn(await standIn({ service: other }), "Private", {}, "functions.find:0");
      await server.call({ transcript: [...transcript, heard("And?")] });
      expect(JSON.stringify(server.sent())).not.toContain("Private");
    }
  });

  test.each([
    ["anthropic", "claude-haiku-4-5"],
    ["openai", "gpt-5"],
    ["gemini", "gemini-3-flash"],
  ])("of another model at %s does not stop %s", async (service, model) => {
    const server = await standIn({ service });
    const transcript = await stepOn(server, "Hm.");
    expect((await server.call({ transcript, model, reasoningEffort: "low" })).text).toBe("Done");
  });

  test("that its provider no longer accepts is left out", async () => {
    const server = await standIn({ service: "openai" });
    const transcript = await stepOn(server, "Hm.");
    transcript[1].providerData.openai.reasoningEncryptedContent = "of another account";
    expect((await server.call({ transcript })).text).toBe("Done");
  });

  test("is not sent to a server that gives it and will not take it", async () => {
    const server = await standIn({ service: "mistral" });
    expect((await server.call({ transcript: await stepOn(server, "Hm.") })).text).toBe("Done");
  });

  test.each([
    ["compatible", "any", "high", { reasoning_effort: "high" }],
    ["openai", "house-model", "low", { reasoning: { effort: "low" } }],
    ["openai", "gpt-4.1", "low", { model: "gpt-4.1" }],
    ["ollama", "gemma3", "low", { model: "gemma3" }],
    [
      "anthropic",
      "claude-opus-4-7",
      "max",
      { thinking: { type: "adaptive" }, output_config: { effort: "max" } },
    ],
    ["anthropic", "claude-opus-4-7", "none", { thinking: { type: "disabled" } }],
    ["anthropic", "claude-haiku-4-5", "medium", { thinking: { budget_tokens: 2048 }, max_tokens: 4096 }],
    ["anthropic", "house-4-5", "minimal", { thinking: { budget_tokens: 1024 }, max_tokens: 4096 }],
    ["gemini", "gemini-3-pro", "max", { generationConfig: { thinkingConfig: { thinkingLevel: "high" } } }],
    ["gemini", "gemini-2.5-flash", "none", { generationConfig: { thinkingConfig: { thinkingBudget: 0 } } }],
  ])("is asked of %s's %s with the effort %s", async (service, model, reasoningEffort, body) => {
    const { call, sent } = await standIn({ service });
    await call({ model, reasoningEffort, temperature: 0.3 });
    expect(sent()).toMatchObject(body);
  });

  test.each([
    ["\n<think>a </ b</think>\n\nYes <think>", "a </ b", "Yes <think>"],
    ["[THINK]a[/THINK]Yes", "a", "Yes"],
    ["<think>never closed", "never closed", ""],
    [" <thin> line", "", " <thin> line"],
    ["<thi", "", "<thi"],
  ])("in the tags of %j is found wherever the stream is cut", (content, thought, answer) => {
    for (let size = 1; size <= content.length; size++) {
      const tags = new ThinkTags();
      const chunks = content.match(new RegExp(`[^]{1,${size}}`, "g"));
      expect([chunks.map((chunk) => tags.push(chunk)).join("") + tags.end(), tags.thought]).toEqual([
        answer,
        thought,
      ]);
    }
  });
});

test("Anthropic is asked to cache the instructions, and a conversation that has gone on", async () => {
  const { call, sent, model } = await standIn({ service: "anthropic" });
  const mark = { cache_control: { type: "ephemeral" } };
  model.play({ text: "Hello", usage: { input: 900, output: 1, written: 800 } });
  expect((await call({ instructions: "Be brief." })).usage).toMatchObject({
    inputTokens: 900,
    cacheWriteTokens: 800,
  });
  expect([sent().system, sent().messages[0].content]).toEqual([
    [{ type: "text", text: "Be brief.", ...mark }],
    [{ type: "text", text: "Hi" }],
  ]);
  await call({ transcript: called({ output: "Found" }) });
  expect(sent().messages.at(-1).content).toMatchObject([mark]);
});

test("a tool's result that overflows the window is cut, and says so", async () => {
  const { call, model } = await standIn({ service: "openai", window: 2000 });
  await call({ transcript: called({ output: "row ".repeat(10_000) }) });
  expect(model.requests[0].lastText).toMatch(/^(row ){1000}[^]*does not fit/);
});

test("the longest answer is lowered where the window has no room for it", async () => {
  const { call, sent } = await standIn({ service: "vllm", window: 4096 });
  await call();
  expect(sent().max_tokens).toBeGreaterThan(2000);
});

test("a format that the server does not take is left to the prompt", async () => {
  const { call, sent } = await standIn({ service: "deepseek" });
  await call({ outputSchema: { type: "object" } });
  expect(sent().messages[0].content).toContain('{"type":"object"}');
});
