import { SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller, collect, officialClient, streamedText, userMessage } from "@/test/support/caller";
import { filePart, host, modelRuntime, statusText, tokenPrices } from "@/test/support/hosting";
import { startHttpServer } from "@/test/support/http-server";
import { ask } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

const apiKey = "sk-scripted-secret";
let owner, model, runtime, agent;

beforeAll(async () => {
  owner = await signUp((await startBerth()).url);
  model = await startModelServer();
  runtime = await modelRuntime(owner, model, apiKey);
  agent = await host(owner, runtime, { priceMicroUsd: { ...tokenPrices, perTask: 100 } });
});

const lastPrompt = () => model.requests.at(-1).body.messages;
const total = (rows) => rows.reduce((sum, row) => sum + row.amountMicroUsd, 0);

describe("with the official client", () => {
  const request = (text, extra?) => SendMessageRequest.fromJSON({ message: userMessage(text, extra) });
  const asJson = async (stream) => (await collect(stream)).map((event) => StreamResponse.toJSON(event));

  test("an answer streams into one artifact, and is charged by the reported usage", async () => {
    model.play({ text: ["Hello", " world"], usage: { input: 12, output: 5 } });
    const events = await asJson((await officialClient(agent.access)).sendMessageStream(request("Hi")));

    expect(streamedText(events)).toBe("Hello world");
    const task = await agent.getTask(events[0].task.id);
    expect(task.status.state).toBe("TASK_STATE_COMPLETED");
    expect(task.artifacts).toMatchObject([{ parts: [{ text: "Hello world" }] }]);
    expect(total(await agent.ledger(task.id))).toBe(12 + 5 * 2 + 100);
    expect(model.requests).toMatchObject([
      { headers: { authorization: `Bearer ${apiKey}` }, body: { max_tokens: 4096 } },
    ]);
    expect(lastPrompt()).toEqual([
      { role: "system", content: "Be brief." },
      { role: "user", content: "Hi" },
    ]);
  });

  test("a question pauses the task, and the answer reaches the model as it was written", async () => {
    const client = await officialClient(agent.access);
    model.play(ask("Which city?"), "Sunny");
    const asked = await asJson(client.sendMessageStream(request("Weather?")));
    expect(asked.at(-1).statusUpdate.status).toMatchObject({
      state: "TASK_STATE_INPUT_REQUIRED",
      message: { parts: [{ text: "Which city?" }] },
    });

    const answer = ' "Zürich"\r\n<b>\u0000 ';
    const answered = await asJson(client.sendMessageStream(request(answer, { taskId: asked[0].task.id })));
    expect(streamedText(answered)).toBe("Sunny");
    expect(lastPrompt().slice(2)).toMatchObject([
      { role: "assistant", tool_calls: [{ id: "call_0", function: { name: "ask_caller" } }] },
      { role: "tool", tool_call_id: "call_0", content: answer },
    ]);
  });

  test("a cancel aborts the model call, and pays for an estimate of what was used", async () => {
    const client = await officialClient(agent.access);
    model.play({ text: ["Once upon", gate(), " a time"] });
    let id;
    for await (const { payload } of client.sendMessageStream(request("A story"))) {
      if (payload.$case === "task") id = payload.value.id;
      if (payload.$case === "artifactUpdate") await client.cancelTask({ id });
    }

    await eventually(() => model.requests[0].aborted);
    expect((await agent.getTask(id)).status.state).toBe("TASK_STATE_CANCELED");
    expect(await agent.ledger(id)).toMatchObject([{ estimated: true, outputTokens: 3 }]);
    expect((await agent.inspect(id)).heldMicroUsd).toBe(0);
  });

  test("a subscription after a disconnect has no gap", async () => {
    const client = await officialClient(agent.access);
    const [whileAway, afterReturn] = [gate(), gate()];
    model.play({ text: ["one", whileAway, " two", afterReturn, " three"] });
    const hangUp = new AbortController();
    let id;
    for await (const { payload } of client.sendMessageStream(request("Count"), { signal: hangUp.signal })) {
      if (payload.$case === "task") id = payload.value.id;
      if (payload.$case === "artifactUpdate") break;
    }
    hangUp.abort();
    whileAway.open();
    await eventually(async () => answerOf(await agent.getTask(id)) === "one two");

    const events = [];
    for await (const event of client.resubscribeTask({ id })) {
      events.push(StreamResponse.toJSON(event));
      afterReturn.open();
    }
    expect(streamedText(events)).toBe("one two three");
    expect(model.requests).toMatchObject([{ aborted: false }]);
  });
});

describe("memory", () => {
  test("an answer sent with only the context id starts a task that knows the conversation", async () => {
    model.play(ask("Which city?"), "Sunny");
    const { id, contextId } = await agent.send("Weather?");
    expect((await agent.send("Oslo", { contextId })).id).not.toBe(id);
    expect(lastPrompt().slice(1)).toEqual([
      { role: "user", content: "Weather?" },
      { role: "assistant", content: "Which city?" },
      { role: "user", content: "Oslo" },
    ]);
  });

  test("another key that names the context or the task is told nothing of them", async () => {
    model.play("The code is 4711");
    const { id, contextId } = await agent.send("My secret");
    await caller(await owner.issueKey(agent.agent.id)).send("Tell me", { contextId, referenceTaskIds: [id] });
    expect(lastPrompt().slice(1)).toEqual([{ role: "user", content: "Tell me" }]);

    await agent.send("Tell me", { referenceTaskIds: [id] });
    expect(lastPrompt()[1].content).toContain("The code is 4711");
  });

  test("a second question is answered by the second answer", async () => {
    model.play(ask("Sure?"), ask("Sure?"), "Done");
    const { id } = await agent.send("Delete it");
    await agent.send("Yes", { taskId: id });
    await agent.send("Quite", { taskId: id });
    expect(lastPrompt().filter(({ role }) => role === "tool")).toMatchObject([
      { tool_call_id: "call_0", content: "Yes" },
      { tool_call_id: "call_0_2", content: "Quite" },
    ]);
  });

  test("a message to a working task is read before the task completes", async () => {
    const held = gate();
    model.play({ text: ["Draft", held] }, "Shorter draft");
    const { id } = await agent.start("Write");
    await eventually(() => model.requests.length === 1);
    await agent.start("Make it short", { taskId: id });
    held.open();

    await eventually(async () => (await agent.getTask(id)).status.state === "TASK_STATE_COMPLETED");
    expect(
      lastPrompt()
        .slice(1)
        .map(({ content }) => content),
    ).toEqual(["Write", "Draft", "Make it short"]);
  });
});

describe("a provider that fails", () => {
  test.each([
    ["no credit", { status: 429, errorCode: "insufficient_quota" }, 1, "Add credit"],
    [
      "500 for longer than it is waited for",
      { status: 500, headers: { "retry-after": "21" } },
      1,
      "answered 500",
    ],
    ["401", { status: 401, error: `Wrong key ${apiKey}` }, 1, "answered 401: Wrong key ***"],
    ["a long Retry-After", { status: 429, headers: { "retry-after": "600" } }, 1, "answered 429"],
    ["a dropped stream", { text: "Half", cut: "drop" }, 1, "The provider Scripted failed"],
    ["a stream that ends early", { text: "Half", cut: "end" }, 1, "ended before the reply did"],
    ["an overload after some text", { text: "Half", cut: "overload" }, 1, "overloaded"],
    ...["abort", "error", "insufficient_system_resource", "anything_new"].map((finishReason) => [
      `the finish reason ${finishReason}`,
      { text: "Half a", finishReason },
      1,
      `stopped with ${finishReason}`,
    ]),
    ["nothing but thoughts", { text: "<think>Hm.</think>" }, 1, "empty"],
    ["an empty answer", { text: [] }, 1, "empty"],
  ])("with %s fails the task for free, and only the owner sees why", async (_, reply, calls, cause) => {
    model.play(reply);
    const task = await agent.send("Hi");

    expect(task.status.state).toBe("TASK_STATE_FAILED");
    expect(JSON.stringify(task)).not.toMatch(/scripted|provider/i);
    expect(model.requests).toHaveLength(calls);
    expect(await agent.inspect(task.id)).toMatchObject({
      cause: expect.stringContaining(cause),
      costMicroUsd: 0,
      heldMicroUsd: 0,
    });
  });

  test("before any text is tried again, and only the reply is charged", async () => {
    const overloaded = { reasoning: "Hm.", cut: "overload" };
    model.play({ status: 503 }, overloaded, { status: 429 }, { text: "Here", finishReason: "eos" });
    const task = await agent.send("Hi");
    expect(answerOf(task)).toBe("Here");
    expect(total(await agent.ledger(task.id))).toBe(10 + 2 + 100);
  });

  test.each([null, { input: 0, output: 0 }])(
    "to count (%o) is charged an estimate, marked as one",
    async (usage) => {
      model.play({ text: "x".repeat(400), usage });
      const [step] = await agent.ledger((await agent.send("y".repeat(4000))).id);
      expect(step).toMatchObject({ estimated: true, outputTokens: 100 });
      expect(step.inputTokens).toBeGreaterThan(1000);
      expect(step.inputTokens).toBeLessThan(1300);
    },
  );
});

describe("endings", () => {
  test("a budget that cannot cover the call rejects the task before the model is called", async () => {
    model.play("Never");
    const poor = await host(owner, runtime, { priceMicroUsd: tokenPrices }, { budgetMicroUsd: 100 });
    expect((await poor.send("Hi")).status.state).toBe("TASK_STATE_REJECTED");
    expect(model.requests).toEqual([]);
  });

  test("an answer that hits the output limit is kept, and says so", async () => {
    model.play({ text: "It was a", finishReason: "length" });
    const task = await agent.send("A novel");
    expect([answerOf(task), statusText(task)]).toEqual([
      "It was a",
      expect.stringContaining("maxOutputTokens"),
    ]);
  });

  test("a model may reject a task only if its owner lets it", async () => {
    const reject = { toolCalls: [{ name: "reject_task", input: { reason: "Not my field." } }] };
    model.play(reject);
    const choosy = await host(owner, { ...runtime, mayReject: true, askCaller: false });
    const task = await choosy.send("Fix my car");
    expect([task.status.state, statusText(task)]).toEqual(["TASK_STATE_REJECTED", "Not my field."]);
    expect(model.requests[0].body.tools.map((tool) => tool.function.name)).toEqual(["reject_task"]);

    model.play(reject, "Very well");
    expect(answerOf(await agent.send("Fix my car"))).toBe("Very well");
    expect(model.requests[1].lastText).toBe("There is no tool named reject_task.");
  });
});

describe("structured output", () => {
  const outputSchema = { type: "object", properties: { score: { type: "integer" } }, required: ["score"] };
  let scorer;
  beforeAll(async () => (scorer = await host(owner, { ...runtime, outputSchema, askCaller: false })));

  test("is one validated data artifact, after one correction if need be", async () => {
    model.play('{"score":"high"}', '```json\n{"score": 9}\n```');
    expect((await scorer.send("Rate it")).artifacts).toMatchObject([{ parts: [{ data: { score: 9 } }] }]);
    expect(model.requests[0].body.response_format.json_schema.schema).toEqual(outputSchema);
    expect(model.requests[1].lastText).toContain("/score must be integer");
  });

  test("that never matches fails the task, and the caller sees none of it", async () => {
    model.play("Nine");
    const task = await scorer.send("Rate it");
    expect([task.status.state, task.artifacts ?? [], model.requests.length]).toEqual([
      "TASK_STATE_FAILED",
      [],
      2,
    ]);
  });

  test("is refused to a caller that takes only text", async () => {
    await expect(
      scorer.sendParts([{ text: "Hi" }], { acceptedOutputModes: ["text/*"] }),
    ).rejects.toMatchObject({ code: -32005 });
  });

  test("with a pattern that backtracks without end is stopped", async () => {
    const slow = await host(owner, { ...runtime, outputSchema: { type: "string", pattern: "^(a+)+$" } });
    model.play(`"${"a".repeat(60)}!"`);
    expect(statusText(await slow.send("Go"))).toContain("took longer than the limit");
  });

  test("needs a schema that is one", async () => {
    await expect(host(owner, { ...runtime, outputSchema: { type: "numbr" } })).rejects.toMatchObject({
      errors: [{ field: "runtime.outputSchema" }],
    });
  });
});

describe("files", () => {
  let files;
  const fetched = [];
  beforeAll(async () => {
    files = await startHttpServer(({ url }, response) => {
      fetched.push(url);
      if (url === "/moved") return response.writeHead(302, { location: "/notes" }).end();
      const types = { "/notes": "text/plain", "/latin": "text/plain", "/archive": "application/zip" };
      if (!types[url]) return response.writeHead(404).end();
      response
        .writeHead(200, { "content-type": types[url] })
        .end(url === "/latin" ? Buffer.of(0xe9) : "Buy milk");
    });
  });

  test("text, images, PDF and data reach the model", async () => {
    model.play("Seen");
    await agent.sendParts([
      filePart("\ufeffone\r\ntwo", { filename: "NOTES.TXT" }),
      filePart("png", { mediaType: "Image/PNG" }),
      filePart("pdf", { filename: "a.pdf", mediaType: "application/octet-stream" }),
      { data: { n: 1 } },
    ]);
    expect(lastPrompt()[1].content).toEqual([
      { type: "text", text: '<file name="NOTES.TXT">\none\ntwo\n</file>' },
      { type: "image_url", image_url: { url: "data:image/png;base64,cG5n" } },
      { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,cGRm" } },
      { type: "text", text: '{"n":1}' },
    ]);
  });

  test("a URL is fetched by Berth, once in a task", async () => {
    model.play(ask("Sure?"), "Done");
    const { id } = await agent.sendParts([{ url: `${files.url}/notes` }]);
    await agent.send("Yes", { taskId: id });
    expect(lastPrompt()[1].content).toBe('<file name="notes">\nBuy milk\n</file>');
    expect(fetched).toEqual(["/notes"]);
  });

  test.each([
    ["/gone", "answered 404"],
    ["/moved", "redirects are not followed"],
    ["/archive", "does not take application/zip"],
    ["/latin", "is not valid UTF-8"],
  ])("the URL %s rejects the task, and says why", async (path, reason) => {
    const task = await agent.sendParts([{ url: files.url + path }]);
    expect([task.status.state, statusText(task)]).toEqual([
      "TASK_STATE_REJECTED",
      expect.stringContaining(reason),
    ]);
  });

  test("a type that the agent does not take, or bytes that are not their charset, are refused when sent", async () => {
    await expect(agent.sendParts([filePart("zip", { filename: "a.zip" })])).rejects.toMatchObject({
      code: -32005,
    });
    await expect(
      agent.sendParts([{ text: "See" }, filePart(Buffer.of(0xe9), { filename: "a.txt" })]),
    ).rejects.toMatchObject({
      code: -32602,
      message: expect.stringMatching(/parts\[1\].*"a.txt" is not valid UTF-8/),
    });
  });
});
