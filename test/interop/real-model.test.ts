import { beforeAll, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { filePart, host, modelRuntime, statusText, tokenPrices } from "@/test/support/hosting";
import { startHttpServer } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";

const { TEST_MODEL_URL: upstream, TEST_MODEL: modelName } = process.env;

/** What passed between Berth and the model server, seen from between them. */
const exchanges: { sse: string; hungUp: boolean }[] = [];
let agent, owner, runtime, tap;

beforeAll(async () => {
  if (!upstream)
    throw new Error("Set TEST_MODEL_URL to an OpenAI-compatible server, such as http://127.0.0.1:8080/v1");
  tap = await startHttpServer(async ({ url, method }, response, body) => {
    const exchange = { sse: "", hungUp: false };
    exchanges.push(exchange);
    response.on("close", () => (exchange.hungUp = !response.writableFinished));
    const headers = { "content-type": "application/json" };
    const reply = await fetch(upstream + url, { method, headers, body: body && JSON.stringify(body) });
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") });
    for await (const text of reply.body.pipeThrough(new TextDecoderStream())) {
      if (exchange.hungUp) return;
      exchange.sse += text;
      response.write(text);
    }
    response.end();
  });

  owner = await signUp((await startBerth({ BERTH_FLUSH_CHARS: 8 })).url);
  runtime = await modelRuntime(owner, { baseUrl: tap.url });
  const { models } = await owner.api.testProvider({ params: { id: runtime.providerId }, body: {} });
  const settings = { model: modelName ?? models[0], instructions: "", temperature: 0, askCaller: false };
  Object.assign(runtime, settings);
  agent = await host(owner, runtime, { priceMicroUsd: tokenPrices, maxOutputTokens: 400 });
});

test("a real model's answer streams, and the ledger has the usage that its server reported", async () => {
  const events = await collect(agent.sendStreaming("What is the capital of France? Answer in one sentence."));
  const chunks = [...exchanges.at(-1).sse.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
  const { prompt_tokens: inputTokens, completion_tokens: outputTokens } = chunks.findLast(
    ({ usage }) => usage,
  ).usage;

  const text = chunks.map(({ choices }) => choices[0]?.delta.content ?? "").join("");
  expect(text).toContain("Paris");
  expect(streamedText(events)).toBe(text);
  expect(events.filter(({ artifactUpdate }) => artifactUpdate).length).toBeGreaterThan(1);
  expect(await agent.ledger(events[0].task.id)).toMatchObject([
    { inputTokens, outputTokens, estimated: false, amountMicroUsd: inputTokens + 2 * outputTokens },
  ]);
});

test("a cancel hangs up on a real model in the middle of its answer", async () => {
  const { id } = await agent.start("Write a long story about a lighthouse keeper.");
  await eventually(async () => answerOf(await agent.getTask(id)) !== "");
  expect((await agent.cancel(id)).status.state).toBe("TASK_STATE_CANCELED");

  await eventually(() => exchanges.at(-1).hungUp);
  expect(await agent.ledger(id)).toMatchObject([{ estimated: true }]);
});

test("the test of a provider passes with a default agent's tools", async () => {
  const body = { model: runtime.model, maxOutputTokens: 16 };
  expect(await owner.api.testProvider({ params: { id: runtime.providerId }, body })).toMatchObject({
    ok: true,
  });
});

test.each([
  ["a picture", filePart("png", { filename: "a.png" }), '"a.png"'],
  ["a PDF", filePart("%PDF-1.7", { filename: "a.pdf" }), '"a.pdf"'],
  ["a text past the window", { text: "word ".repeat(15_000) }, "too long"],
])("%s that a real server refuses is rejected, and its context goes on", async (_, part, reason) => {
  const brief = await host(owner, runtime, { maxOutputTokens: 8 });
  const task = await brief.sendParts([{ text: "Look." }, part]);
  expect([task.status.state, statusText(task)]).toEqual([
    "TASK_STATE_REJECTED",
    expect.stringContaining(reason),
  ]);
  expect((await brief.send("Hello", { contextId: task.contextId })).status.state).toBe(
    "TASK_STATE_COMPLETED",
  );
});

test("a conversation goes on past a real window, of 2,048 tokens", async () => {
  // Another provider, for which the window has not been learnt.
  const unseen = { providerId: (await modelRuntime(owner, { baseUrl: tap.url })).providerId };
  const brief = await host(owner, { ...runtime, ...unseen }, { maxOutputTokens: 8 });
  const from = exchanges.length;
  for (let count = 0; count < 4; count++) {
    const task = await brief.send(`Note ${count}: ${"word ".repeat(600)}`, { contextId: "long" });
    expect(task.status.state).toBe("TASK_STATE_COMPLETED");
  }
  expect(
    exchanges.slice(from).filter(({ sse }) => sse.includes("exceeds the available context")),
  ).toHaveLength(1);
});
