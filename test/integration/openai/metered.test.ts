import OpenAI from "openai";
import { describe, expect, test, vi } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { userMessage } from "@/test/support/caller";
import { host, statusText, tokenPrices } from "@/test/support/hosting";
import { fullMatrix } from "@/test/support/matrix";
import { choiceFor } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startRemoteAgent } from "@/test/support/remote-agent";
import { assistant, failure, read, system, user } from "./support";

const berth = await startBerth({ BERTH_MAX_STEPS: 6 });
/** Where the store can be shared, the model calls reach a replica that runs no turn. */
const front = berth.settings.DATABASE_URL
  ? await startBerth({ ...berth.settings, PORT: undefined, BERTH_ROLE: "web" })
  : berth;
const owner = await signUp(berth.url);

/** The remote agent works on each task until the test ends it: with nothing, with a question, or by failing. */
const turns = [];
const remote = await startRemoteAgent(() => new Promise((end, fail) => turns.push({ end, fail })));
const hello = [user("Hello")];

async function hostMetered({ service = "compatible", key = {}, allowed = true } = {}) {
  const model = await startModelServer(undefined, { service, apiKey: "provider-key" });
  const [kind, name] = choiceFor(service);
  const provider = await owner.api.createProvider({
    body: { name: "Models", baseUrl: model.baseUrl, apiKey: "provider-key", ...kind },
  });
  const models = allowed ? [{ providerId: provider.id, model: name }] : undefined;
  const fields = { models, priceMicroUsd: tokenPrices, maxOutputTokens: 100 };
  const agent = await host(owner, { kind: "remote", url: remote.url }, fields, key);

  /** Sends a message, and plays the remote agent's code for the turn that it starts. */
  async function begin(message = {}) {
    const count = turns.length;
    const result = agent
      .call("SendMessage", { message: userMessage("Go", message) })
      .then(({ task }) => task);
    await eventually(() => expect(turns.length).toBe(count + 1), { everyMs: 10 });
    const { headers } = remote.sent().at(-1);
    const baseURL = headers["berth-model-url"]?.replace(/^.*(?=\/api\/)/, front.url);
    const client = new OpenAI({
      baseURL: baseURL ?? front.url,
      apiKey: headers["berth-model-key"] ?? "none",
    });
    const complete = (messages, more = {}) =>
      client.chat.completions.create({ model: "default", messages, ...more });
    const { end, fail } = turns[count];
    return { headers, client, complete, result, fail, end: (question?) => (end(question), result) };
  }
  return { ...agent, model, begin };
}

const costOf = (task) => task.metadata.berth.receipt.costMicroUsd;

test("an agent that is allowed no model is sent no key", async () => {
  const turn = await (await hostMetered({ allowed: false })).begin();
  expect(Object.keys(turn.headers).filter((name) => name.startsWith("berth-model"))).toEqual([]);
  await turn.end();
});

test("calls made at once are each charged to the task and shown on its timeline", async () => {
  const { model, begin, ledger } = await hostMetered();
  const turn = await begin();
  const held = gate();
  const reply = { text: ["Hi", held, " there"], usage: { input: 10, output: 5 } };
  model.play(reply);
  const whole = turn.complete(hello, { max_tokens: 5000 });
  const streamed = read(turn.complete(hello, { stream: true, max_completion_tokens: 20 }));
  await eventually(() => expect(model.requests).toHaveLength(2));
  held.open();

  expect(await whole).toMatchObject({
    model: "scripted",
    choices: [{ message: { content: "Hi there" } }],
    usage: { total_tokens: 15 },
  });
  expect(await streamed).toMatchObject({ text: "Hi there", error: undefined });
  expect(new Set(model.requests.map(({ body }) => body.max_tokens))).toEqual(new Set([20, 100]));
  const task = await turn.end();
  expect(costOf(task)).toBe(40);
  expect((await ledger(task.id)).filter((row) => row.amountMicroUsd === 20)).toHaveLength(2);
  const { items } = await owner.api.getTimeline({ params: { id: task.id } });
  expect(items.filter(({ type }) => type === "charged")).toHaveLength(2);
  expect(JSON.stringify([items, turn.headers])).not.toContain("provider-key");
  expect(JSON.stringify(items)).not.toContain("berth_model_");
});

test("the key is good for its own turn and its agent's models, and for nothing else", async () => {
  const { begin, model, access } = await hostMetered();
  const first = await begin();
  expect((await first.client.models.list()).data).toMatchObject([{ id: "scripted" }]);
  expect(await failure(first.complete(hello, { model: "gpt-5" }))).toMatchObject({
    status: 404,
    param: "model",
  });
  const statusOf = async (options) => (await failure(first.client.withOptions(options).models.list())).status;
  const forNextTurn = first.client.apiKey.replace(/1(?=\w{32}$)/, "2");
  expect(await statusOf({ baseURL: `${berth.url}/api/openai/v1` })).toBe(401);
  expect(await statusOf({ apiKey: access.key })).toBe(401);

  const { id: taskId } = await first.end("Which one?");
  expect(await statusOf({})).toBe(401);
  const second = await begin({ taskId });
  expect([await statusOf({}), await statusOf({ apiKey: forNextTurn })]).toEqual([401, 401]);
  model.play("Hi");
  await second.complete(hello);
  await second.end();
  expect((await failure(second.complete(hello))).status).toBe(401);
});

describe("money", () => {
  test.each([
    ["budget", { budgetMicroUsd: 1000 }, {}],
    ["cap", {}, { metadata: { berth: { maxCostMicroUsd: 1000 } } }],
  ])(
    "a call beyond the %s stops the task, which pays for the calls before it",
    async (limit, key, message) => {
      const { begin, model } = await hostMetered({ key });
      const turn = await begin(message);
      model.play({ text: "Hi", usage: { input: 890, output: 5 } });
      await turn.complete(hello);
      expect(await failure(turn.complete(hello))).toMatchObject({ status: 429, code: "insufficient_quota" });
      const task = await turn.result;
      expect([task.status.state, costOf(task), model.requests.length]).toEqual([
        "TASK_STATE_REJECTED",
        900,
        1,
      ]);
      expect(statusText(task)).toContain(limit);
    },
  );

  test("calls whose holds do not fit side by side take turns", async () => {
    const { begin, model } = await hostMetered({ key: { budgetMicroUsd: 350 } });
    const turn = await begin();
    model.play("Hi");
    await Promise.all([1, 2, 3].map(() => turn.complete(hello)));
    expect(costOf(await turn.end())).toBe(36);
  });

  test("a loop of calls ends at BERTH_MAX_STEPS", async () => {
    const { begin, model } = await hostMetered();
    const turn = await begin();
    model.play("Hi");
    await Promise.all([1, 2, 3, 4, 5, 6].map(() => turn.complete(hello)));
    expect((await failure(turn.complete(hello))).code).toBe("limit_reached");
    expect(statusText(await turn.result)).toContain("BERTH_MAX_STEPS");
  });

  test("a provider's failure is free, and the agent's own failure refunds its calls", async () => {
    const { begin, model } = await hostMetered();
    const turn = await begin();
    model.play("Hi", { status: 401, error: "Bad key provider-key" }, "");
    await turn.complete(hello);
    const error = await failure(turn.complete(hello));
    expect([error.status, error.message]).toEqual([502, expect.stringContaining("Bad key ***")]);
    expect(await failure(turn.complete(hello))).toMatchObject({ status: 502, code: "provider_failed" });
    // The remote agent's SDK logs what is thrown.
    vi.spyOn(console, "error").mockImplementationOnce(() => {});
    turn.fail(new Error("Gave up"));
    const task = await turn.result;
    expect([task.status.state, costOf(task)]).toEqual(["TASK_STATE_FAILED", 0]);
  });

  test("a call that is dropped, or whose task is canceled, stops at the provider and is charged an estimate", async () => {
    const { begin, model, access, cancel, ledger } = await hostMetered();
    const turn = await begin();
    model.play({ text: ["Hi", gate()] }, { text: ["Hi", gate()] });
    const [{ id }] = (await owner.api.listTasks({ query: { keyId: access.id } })).items;
    const estimates = async () => (await ledger(id)).filter((row) => row.estimated && row.amountMicroUsd > 0);

    for await (const chunk of await turn.complete(hello, { stream: true }))
      if (chunk.choices[0].delta.content) break;
    await eventually(async () => expect(await estimates()).toHaveLength(1));
    const { error } = await read(turn.complete(hello, { stream: true }), (text) => text && cancel(id));
    expect(error.code).toBe("invalid_api_key");
    expect(await estimates()).toHaveLength(2);
    await eventually(() => expect(model.requests.map(({ aborted }) => aborted)).toEqual([true, true]));
  });
});

test.each(["compatible", "openai", "anthropic", "gemini", "deepseek"])(
  "a tool loop works on %s",
  async (service) => {
    const { begin, model } = await hostMetered({ service });
    const turn = await begin();
    const Quay = { type: "string", enum: ["north", "south"] };
    const parameters = { type: "object", properties: { quay: { $ref: "#/$defs/Quay" } }, $defs: { Quay } };
    const tools = [{ type: "function", function: { name: "depth_of", parameters } }];
    const calls = ["north", "south"].map((quay) => ({ name: "depth_of", input: { quay } }));
    model.play({ reasoning: "Look it up", toolCalls: calls }, "North");

    const messages = [system("Be brief."), user("Where?")];
    const stream = turn.client.chat.completions.stream({ model: "default", messages, tools });
    const [{ message, finish_reason }] = (await stream.finalChatCompletion()).choices;
    expect([finish_reason, ...message.tool_calls.map((call) => call.function.arguments)]).toEqual([
      "tool_calls",
      '{"quay":"north"}',
      '{"quay":"south"}',
    ]);
    const results = message.tool_calls.map(({ id }, index) => ({
      role: "tool",
      tool_call_id: id,
      content: `${index + 4} m`,
    }));
    const { choices } = await turn.complete([...messages, message, ...results], { tools });
    expect(choices[0].message.content).toBe("North");
    expect(JSON.stringify(model.requests.at(-1).body)).toMatch(
      /Be brief\.[^]*4 m[^]*5 m|4 m[^]*5 m[^]*Be brief\./,
    );
    await turn.end();
  },
);

test("a forced tool, a schema, JSON mode and a stop sequence reach the model, and hold in the reply", async () => {
  const { begin, model } = await hostMetered();
  const turn = await begin();
  const say = async (fields) =>
    (await turn.complete([...hello, assistant("Yes?"), user("Go")], fields)).choices[0].message;
  const call = { name: "extract", input: {} };
  model.play({ toolCalls: [call, call] }, '```json\n{"a":1}\n```', '{"b":2}', "Act\nObservation: made up");

  const tool = { type: "function", function: { name: "extract" } };
  expect(
    (await say({ tools: [tool], tool_choice: tool, parallel_tool_calls: false })).tool_calls,
  ).toHaveLength(1);
  const schema = { type: "object", properties: { a: { type: "number" } } };
  expect(
    (await say({ response_format: { type: "json_schema", json_schema: { name: "a", schema } } })).content,
  ).toBe('{"a":1}');
  expect((await say({ response_format: { type: "json_object" } })).content).toBe('{"b":2}');
  expect((await say({ stop: "\nObservation" })).content).toBe("Act");
  expect(model.requests.map(({ body }) => body)).toMatchObject([
    { tool_choice: tool },
    { response_format: { json_schema: { schema } } },
    { response_format: { type: "json_object" } },
    { stop: ["\nObservation"] },
  ]);
  await turn.end();
});

// It stops the replica that the other tests use, so it comes last.
test.runIf(fullMatrix && front !== berth)("a call and its key outlast a hand-over of the turn", async () => {
  const { begin, model, access } = await hostMetered();
  const turn = await begin();
  turn.result.catch(() => {});
  const held = gate();
  model.play({ text: ["Hi", held] });
  const underWay = turn.complete(hello);
  await eventually(() => expect(model.requests).toHaveLength(1));
  await berth.stop();
  await startBerth({ ...berth.settings, PORT: undefined });
  held.open();
  await Promise.all([underWay, turn.complete(hello)]);

  turn.end().catch(() => {});
  const { api } = owner.at(front.url);
  await eventually(async () => {
    const { items } = await api.listTasks({ query: { keyId: access.id } });
    expect(items).toMatchObject([{ state: "completed", costMicroUsd: 24 }]);
  });
});
