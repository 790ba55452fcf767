import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { launch, startBerth } from "@/test/support/berth";
import { host, modelRuntime, tokenPrices } from "@/test/support/hosting";
import { fullMatrix } from "@/test/support/matrix";
import { ask } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { createGate } from "@/test/support/protocol/scripted";
import { assistant, failure, modules, read, talker, user, withClient } from "./support";

const berth = await startBerth(modules);
const owner = await signUp(berth.url);
const hostHere = async (runtime, agentFields?, keyFields?, options?) =>
  withClient(berth.url, await host(owner, runtime, agentFields, keyFields), options);
const agent = await hostHere(talker, { name: "Harbour Pilot" });
const model = await startModelServer();
const onModel = await modelRuntime(owner, model);
const retry = { "x-stainless-retry-count": "1" };

test("the key's agent is its one model", async () => {
  const { models } = agent.client;
  const shown = { id: "harbour-pilot", object: "model", name: "Harbour Pilot", created: expect.any(Number) };
  expect((await models.list()).data).toMatchObject([shown]);
  expect(await models.retrieve("harbour-pilot")).toMatchObject(shown);
  expect(await failure(models.retrieve("gpt-5"))).toMatchObject({ status: 404, code: "model_not_found" });
});

test("usage is each request's own, the receipt is the task's, and a cut answer is marked", async () => {
  const priced = await hostHere(onModel, { priceMicroUsd: tokenPrices });
  const usage = { input: 30, output: 7, cached: 20, reasoning: 2 };
  model.play(
    { ...ask("Where?"), usage: { input: 10, output: 5 } },
    { text: "Oslo is", usage, finishReason: "length" },
  );
  expect((await priced.complete([user("Weather?")])).usage).toMatchObject({
    prompt_tokens: 10,
    total_tokens: 15,
  });

  const fields = { stream: true, stream_options: { include_usage: true } };
  const { text, chunks } = await read(
    priced.complete([user("Weather?"), assistant("Where?"), user("Oslo")], fields),
  );
  expect(text).toBe("Oslo is");
  expect(chunks.slice(-2)).toMatchObject([
    { choices: [{ finish_reason: "length" }], berth: { receipt: { costMicroUsd: 64 } } },
    {
      choices: [],
      usage: {
        prompt_tokens: 30,
        completion_tokens: 7,
        prompt_tokens_details: { cached_tokens: 20 },
        completion_tokens_details: { reasoning_tokens: 2 },
      },
    },
  ]);
});

describe("a stream", () => {
  test("says what a whole reply does, though its artifacts grow side by side", async () => {
    const gate = await createGate();
    const messages = [user(gate.text.replace("/hold", "/mixed"))];
    const { text } = await read(agent.complete(messages, { stream: true }), (soFar) => soFar && gate.open());
    expect(text).toBe(
      'One two\n\nThree\n\n{"n":4}\n\n[\\[a\\].pdf](https://example.com/a%20%281%29.pdf)\n\nDone.',
    );
    expect((await agent.say(messages)).text).toBe(text);
  });

  test("whose text is taken back ends with an error that names the task, and a retry gets the whole answer", async () => {
    const gate = await createGate();
    const stream = (headers?) =>
      agent.complete([user(gate.text.replace("/hold", "/revise"))], { stream: true }, headers);
    const { text, error, chunks } = await read(stream(), (soFar) => soFar && gate.open());
    const { id } = chunks[0];
    expect([text, error.code]).toEqual(["A draft", "text_taken_back"]);
    expect(error.message).toContain(id);
    expect((await agent.client.chat.completions.retrieve(id)).choices[0].message.content).toBe("The answer");
    expect(await read(stream(retry))).toMatchObject({ text: "The answer", chunks: [{ id }, { id }, { id }] });
  });

  test.runIf(fullMatrix)(
    "whose worker is lost does the same, and the resumed task is charged once",
    async () => {
      const resuming = await hostHere(talker, { onCrash: "resume", priceMicroUsd: { perTask: 100 } });
      const gate = await createGate();
      const messages = [user(gate.text.replace("/hold", "/revise"))];
      const where = { keyId: resuming.access.id };
      const loseWorker = () =>
        berth.services.db.task.updateMany({ where, data: { leaseUntil: new Date(0) } }).then();
      const { text, error } = await read(
        resuming.complete(messages, { stream: true }),
        (soFar) => soFar && loseWorker(),
      );
      expect([text, error.code]).toEqual(["A draft", "text_taken_back"]);

      gate.open();
      const [, taskId] = /Task (\S+)/.exec(error.message);
      const { choices, berth: task } = await resuming.client.chat.completions.retrieve(`chatcmpl-${taskId}`);
      expect(choices[0].message.content).toBe("The answer");
      expect(task).toMatchObject({ recovery: { decision: "resumed" }, receipt: { costMicroUsd: 100 } });
      expect(await read(resuming.complete(messages, { stream: true }, retry))).toMatchObject({
        text: "The answer",
      });
      expect((await owner.api.listTasks({ query: where })).items).toHaveLength(1);
    },
  );
});

describe("a retry", () => {
  test("that the official client makes by itself, after losing a reply, is free", async () => {
    let sent = 0;
    async function losesFirstReply(url, init) {
      const response = await fetch(url, init);
      return ++sent > 1 ? response : new Response(null, { status: 504, headers: { "retry-after-ms": "1" } });
    }
    const lossy = await hostHere(talker, {}, {}, { fetch: losesFirstReply });
    const { response } = await lossy.complete([user("Once")]).withResponse();
    expect([sent, response.headers.get("idempotent-replayed")]).toEqual([2, "true"]);
    expect((await owner.api.listTasks({ query: { keyId: lossy.access.id } })).items).toHaveLength(1);
  });

  test("is of the latest request with the same body, for ten minutes", async () => {
    const idOf = async (fields, headers?) => (await agent.say([user("Again")], fields, headers)).taskId;
    const [older, latest] = [await idOf({}), await idOf({})];
    expect(await idOf({}, retry)).toBe(latest);
    expect([older, latest]).not.toContain(await idOf({ seed: 1 }, retry));

    const statusAt = new Date(Date.now() - 11 * 60_000);
    await berth.services.db.task.updateMany({ where: { id: { in: [older, latest] } }, data: { statusAt } });
    expect([older, latest]).not.toContain(await idOf({}, retry));
  });

  test("with a used Idempotency-Key and another body is refused", async () => {
    const headers = { "idempotency-key": "order-1" };
    await agent.say([user("One")], {}, headers);
    expect(await failure(agent.say([user("Two")], {}, headers))).toMatchObject({
      status: 400,
      param: "Idempotency-Key",
    });
  });
});

test("a final error has OpenAI's status and code, and tells the client not to try again", async () => {
  const poor = await hostHere(talker, { priceMicroUsd: { perTask: 100 } });
  const errors = await Promise.all(
    [
      agent.say([user("/throw")]),
      agent.say([user("/reject")]),
      poor.say([user("Hi")], { berth: { maxCostMicroUsd: 99 } }),
      poor.complete([user("Hi")], { berth: { maxCostMicroUsd: 99 }, stream: true }),
      agent.say([user("Hi")], {}, { authorization: "Bearer sk-other" }),
      agent.client.responses.create({ model: "agent", input: "Hi" }),
    ].map(failure),
  );
  expect(errors.map(({ status, code, headers }) => [status, code, headers.get("x-should-retry")])).toEqual([
    [502, "task_failed", "false"],
    [400, "task_rejected", "false"],
    [429, "insufficient_quota", "false"],
    [429, "insufficient_quota", "false"],
    [401, "invalid_api_key", "false"],
    [404, "invalid_request", "false"],
  ]);
  expect(errors[0].message).toContain(errors[0].headers.get("berth-task-id"));
});

describe("parameters", () => {
  const tools = [{ type: "function", function: { name: "edit_file" } }];

  test("that only tune a model, and tools that are only offered, are ignored", async () => {
    const fields = {
      temperature: 0.2,
      max_tokens: 1,
      n: 1,
      stop: null,
      logprobs: false,
      tools,
      tool_choice: "auto",
      novel: 1,
    };
    expect((await agent.say([user("Hello there")], fields)).text).toBe("Hello there");
  });

  test.each([
    ["n", { n: 2 }],
    ["stop", { stop: "\n" }],
    ["logprobs", { logprobs: true }],
    ["modalities", { modalities: ["text", "audio"] }],
    ["tool_choice", { tools, tool_choice: "required" }],
    ["response_format", { response_format: { type: "json_object" } }],
    ["messages", { messages: [user("Hi"), assistant("Go on from")] }],
    ["messages", { messages: [user([{ type: "file", file: { filename: "a.zip", file_data: "AAAA" } }])] }],
    [
      "messages[0].content[0]",
      { messages: [user([{ type: "image_url", image_url: "data:image/png;base64,?" }])] },
    ],
    [
      "messages[0].content[0].file.file_id",
      { messages: [user([{ type: "file", file: { file_id: "file-1" } }])] },
    ],
  ])("that cannot be honoured are refused by name: %s", async (param, fields) => {
    expect(await failure(agent.say([user("Hi")], fields))).toMatchObject({ status: 400, param });
  });

  test("may ask for JSON of an agent that gives it, in the agent's own schema", async () => {
    const schema = { type: "object", properties: { berth: { type: "number" } } };
    const typed = await hostHere({ ...onModel, outputSchema: schema });
    const format = (schema) => ({
      response_format: { type: "json_schema", json_schema: { name: "a", schema } },
    });
    model.play('{"berth": 4}');
    expect((await typed.say([user("Where?")], format(schema))).text).toBe('{"berth":4}');
    expect((await failure(typed.say([user("Where?")], format({ type: "array" })))).param).toBe(
      "response_format",
    );
  });
});

test("the manual's snippets work", async () => {
  const { access } = await hostHere({ kind: "module", name: "echo" });
  const snippet = (language) =>
    readFileSync("docs/openai.md", "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];
  const env = { OPENAI_BASE_URL: `${berth.url}/api/openai/v1`, OPENAI_API_KEY: access.key };
  const curl = launch("sh", ["-c", snippet("sh")], env);
  const node = launch(process.execPath, ["--input-type=module", "--eval", snippet("js")], env);
  await Promise.all([curl.exited, node.exited]);
  expect(JSON.parse(curl.text.stdout).choices[0].message.content).toBe("Hello");
  expect(node.output()).toBe("Hello");
});
