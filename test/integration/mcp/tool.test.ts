/** What is MCP's own. What it shares with the other ways in is in ../ways. */
import { describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { modelRuntime } from "@/test/support/hosting";
import { connectMcp, mcpRevisions, mcpUrlOf, postMcp } from "@/test/support/mcp-client";
import { startModelServer } from "@/test/support/model-server";
import { createGate, protocolSettings, scriptedAgent } from "@/test/support/protocol/scripted";

const berth = await startBerth({
  ...(await protocolSettings()),
  BERTH_GRPC_PORT: 0,
  BERTH_MCP_WAIT_SECONDS: 600,
  BERTH_MAX_REQUEST_BYTES: 6 * 2 ** 20,
  BERTH_MAX_BYTES_IN_FLIGHT: 6 * 2 ** 20,
});
const { owner, newKey, keyToVariant } = await scriptedAgent(berth.url);
const echoKey = await owner.issueKey((await owner.createAgent()).id);
const model = await startModelServer();
const runtime = await modelRuntime(owner, model);

const base64 = (content) => Buffer.from(content).toString("base64");
const callByHand = (key, args, options?) =>
  postMcp(key, "tools/call", { name: "ask_scripted", arguments: args }, options);

describe.each(mcpRevisions)("to a client of %s", (revision) => {
  test("the agent is a tool, described from the key's Card", async () => {
    const skills = [
      { id: "tides", name: "Tides", description: "Tells the tide.", examples: ["High water at Brest?"] },
      { id: "dues", name: "Dues", description: "Not for this key." },
    ];
    const fields = { name: "Capitainerie d'Été", description: "Runs the port.", skills };
    const { tools } = await connectMcp(revision, await keyToVariant(fields, { skillIds: ["tides"] }));
    expect(tools.map(({ name, inputSchema }) => [name, inputSchema.required])).toEqual([
      ["ask_capitainerie_d_ete", ["message"]],
      ["get_task", ["taskId"]],
      ["cancel_task", ["taskId"]],
    ]);
    expect(tools[0].description).toBe(
      'Runs the port.\n\nSkills:\n- Tides: Tells the tide. For example: "High water at Brest?"',
    );
  });

  test("text, data and files come back as MCP's own kinds of content", async () => {
    const files = [
      { name: "chart.png", base64: base64("PNG") },
      { mimeType: "audio/wav", base64: base64("WAV") },
      { name: "dues 1.csv", text: "\ufeffship,€\r\n" },
      { name: "latin.txt", base64: base64([0xe9]) },
      { name: "far.pdf", url: `${berth.url}/far.pdf` },
    ];
    const { ask } = await connectMcp(revision, echoKey);
    const { content, structuredContent } = await ask({ message: "All", files, data: { tons: 7 } });
    expect(content.slice(0, -1)).toMatchObject([
      { type: "text", text: "All" },
      { type: "image", mimeType: "image/png", data: base64("PNG") },
      { type: "audio", data: base64("WAV") },
      {
        resource: { uri: expect.stringMatching(/dues%201\.csv$/), mimeType: "text/csv", text: files[2].text },
      },
      { resource: { blob: base64([0xe9]) } },
      { type: "resource_link", name: "far.pdf", uri: files[4].url },
      { type: "text", text: '{"tons":7}' },
    ]);
    expect(structuredContent).toBeUndefined();
    expect((await ask({ message: "", data: { tons: 7 } })).structuredContent).toEqual({ tons: 7 });
  });

  test("a result has the receipt, and tells a model how to go on with the conversation", async () => {
    const { ask } = await connectMcp(revision, await newKey());
    const { content, _meta } = await ask("First");
    expect(_meta.berth).toMatchObject({ state: "completed", receipt: { costMicroUsd: 100 } });
    const [, contextId] = /ask_scripted with contextId "(.+)"/.exec(content.at(-1).text);
    const next = await ask({ message: "/recall", contextId: ` ${contextId}\n`, taskId: "", files: null });
    expect(next.content[0].text).toBe("1 earlier");
  });

  test("an output schema gives structured content, which the client checks", async () => {
    const outputSchema = { type: "object", properties: { tons: { type: "number" } }, required: ["tons"] };
    const { tools, ask } = await connectMcp(
      revision,
      await keyToVariant({ runtime: { ...runtime, outputSchema } }),
    );
    expect(tools[0].outputSchema).toEqual(outputSchema);

    model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Which ship?" } }] }, '{"tons": 7}');
    const asked = await ask("Weigh it");
    expect([asked.content[0].text, asked.isError]).toEqual(["Which ship?", true]);
    const answered = await ask({ message: "Ada", taskId: asked._meta.berth.taskId });
    expect([answered.content[0].text, answered.structuredContent]).toEqual(['{"tons":7}', { tons: 7 }]);
  });

  test("a list as the answer is wrapped only where the revision demands an object", async () => {
    const outputSchema = { type: "array", items: { type: "number" } };
    const { ask } = await connectMcp(revision, await keyToVariant({ runtime: { ...runtime, outputSchema } }));
    model.play("[1, 2]");
    const { structuredContent } = await ask("Count");
    expect(structuredContent).toEqual(revision === "2026-07-28" ? [1, 2] : { result: [1, 2] });
  });

  test("a wait for the owner's approval shows as progress, and the call goes on after it", async () => {
    const [{ ask }, told] = [await connectMcp(revision, await newKey()), []];
    const result = ask("/approve", { onprogress: (progress) => told.push(progress) });
    await eventually(() => expect(told.at(-1).message).toContain("approve"));
    const params = { id: told[0]._meta.berth.taskId };
    await owner.api.decideApproval({ params, body: { callId: "call-1", approved: true } });
    expect((await result).content[0].text).toBe("Approved");
    const steps = told.map(({ progress }) => progress);
    expect(steps).toEqual([...new Set(steps)].sort((a, b) => a - b));
  });
});

test.each([
  [undefined, "message: Required"],
  [{ message: " " }, "message: Required"],
  [{ message: 7 }, "message: Must be text"],
  [
    { message: "Hi", files: [{ name: "empty.txt" }] },
    "files[0]: Must have exactly one of: text, base64, url",
  ],
  [{ message: "Hi", files: [{ base64: "not base64!" }] }, "files[0].base64: Must be base64"],
  [{ message: "Hi", files: [{ name: "a.png", base64: "AAAA" }] }, "image/png"],
  [{ message: "Hi", taskId: "made-up" }, "Task not found"],
])("the arguments %j get an error that a model can act on", async (args, text) => {
  const { result } = await (await callByHand(await newKey(), args)).json();
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(text) }] });
});

test("an unknown tool is refused with the names of those that there are", async () => {
  const { error } = await (await postMcp(echoKey, "tools/call", { name: "ask_old_name" })).json();
  expect(error).toMatchObject({ code: -32602, message: expect.stringContaining("ask_echo, get_task") });
});

test("a cap on the cost holds", async () => {
  const { ask } = await connectMcp(mcpRevisions[0], await newKey());
  const { content, _meta } = await ask("Cheaply", { _meta: { berth: { maxCostMicroUsd: 99 } } });
  expect([_meta.berth.state, content[0].text]).toEqual([
    "rejected",
    expect.stringContaining("maxCostMicroUsd"),
  ]);
});

test("closing a request that has an idempotency key leaves its task for the retry", async () => {
  const [key, gate, closer] = [await newKey(), await createGate(), new AbortController()];
  const send = (signal?) =>
    callByHand(key, { message: gate.text }, { headers: { "idempotency-key": "one" }, signal });
  const first = send(closer.signal).catch(() => {});
  await eventually(async () => (await caller(key).call("ListTasks")).totalSize === 1);
  closer.abort();
  await first;
  await eventually(() => berth.services.waits.openStreams() === 0);
  gate.open();
  expect((await (await send()).json()).result.content[0].text).toBe("Hello world");
  expect((await caller(key).call("ListTasks")).totalSize).toBe(1);
});

test("large calls give their room back, so that any number can follow each other", async () => {
  const files = [{ name: "hold.bin", base64: base64(Buffer.alloc(4 * 2 ** 20, 7)) }];
  for (const revision of mcpRevisions) {
    const { content } = await (await connectMcp(revision, echoKey)).ask({ message: "Large", files });
    expect(content[1].resource.blob === files[0].base64).toBe(true);
  }
  const response = await callByHand(echoKey, { message: "x".repeat(6 * 2 ** 20) });
  expect([response.status, (await response.json()).error.message]).toEqual([
    413,
    expect.stringContaining("BERTH_MAX_REQUEST_BYTES"),
  ]);
});

describe("over plain HTTP", () => {
  const headers = {
    authorization: `Bearer ${echoKey.key}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const post = (body, more = {}) =>
    fetch(mcpUrlOf(echoKey), {
      method: "POST",
      headers: { ...headers, ...more },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  const toolCall = (id, args) => ({
    jsonrpc: "2.0",
    id,
    method: "tools/call",
    params: { name: "ask_echo", arguments: args },
  });
  const resultIn = async (response) => JSON.parse(/^data: (.+)$/m.exec(await response.text())[1]).result;

  test("2025-03-26 gets a link as text, and no character that Python takes for the end of a line", async () => {
    const files = [{ name: "far.pdf", url: `${berth.url}/far.pdf` }];
    const { content } = await resultIn(await post([toolCall(1, { message: "a\u2028b", files })]));
    expect(content.slice(0, 2).map(({ text }) => text)).toEqual(["a\u2028b", `far.pdf: ${files[0].url}`]);
  });

  test("a request that is repeated in its session is a free retry, and in another a new task", async () => {
    const taskIn = async (session) =>
      (await resultIn(await post(toolCall(1, { message: "Once" }), { "mcp-session-id": session })))._meta
        .berth.taskId;
    const first = await taskIn("one");
    expect(await taskIn("one")).toBe(first);
    expect(await taskIn("another")).not.toBe(first);
  });

  test.each([
    ["no key", () => post({}, { authorization: "" }), 401, "Authorization: Bearer KEY"],
    ["a page of another origin", () => post({}, { origin: "https://elsewhere.test" }), 403, "allowedOrigins"],
    ["broken JSON", () => post("{"), 400, "not valid JSON"],
    ["deep JSON", () => post("[".repeat(100) + "]".repeat(100)), 400, "BERTH_MAX_NESTING"],
    ["two calls in a batch", () => post([toolCall(1, {}), toolCall(2, {})]), 400, "one tool call"],
    ["a stream for the server's own messages", () => fetch(mcpUrlOf(echoKey), { headers }), 405, "POST"],
    [
      "a made-up event id",
      () => fetch(mcpUrlOf(echoKey), { headers: { ...headers, "last-event-id": "7" } }),
      400,
      "Last-Event-ID",
    ],
  ])("%s is refused with the cause", async (_, send, status, cause) => {
    const response = await send();
    expect([response.status, (await response.json()).error.message]).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
  });
});

test("the wire inspector shows a call at its own URL, with no advice about A2A", async () => {
  const key = await newKey();
  const params = { id: key.id };
  await owner.api.setInspector({ params, body: { minutes: 5 } });
  await (await postMcp(key, "tools/call", { name: "unknown" })).text();
  await eventually(async () =>
    expect((await owner.api.listExchanges({ params })).items).toMatchObject([
      { record: { url: mcpUrlOf(key), hints: [], frames: [{ direction: "in" }, { direction: "out" }] } },
    ]),
  );
});
