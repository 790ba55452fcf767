import { beforeAll, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { host, modelRuntime, tokenPrices } from "@/test/support/hosting";
import { startHttpServer } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";

const { TEST_MODEL_URL: upstream, TEST_MODEL: modelName } = process.env;

/** What passed between Berth and the model server, seen from between them. */
const exchanges: { sse: string; hungUp: boolean }[] = [];
let agent;

beforeAll(async () => {
  if (!upstream)
    throw new Error("Set TEST_MODEL_URL to an OpenAI-compatible server, such as http://127.0.0.1:8080/v1");
  const tap = await startHttpServer(async ({ url, method }, response, body) => {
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

  const owner = await signUp((await startBerth({ BERTH_FLUSH_CHARS: 8 })).url);
  const runtime = await modelRuntime(owner, { baseUrl: tap.url });
  const { models } = await owner.api.testProvider({ params: { id: runtime.providerId }, body: {} });
  const settings = { model: modelName ?? models[0], instructions: "", temperature: 0, askCaller: false };
  agent = await host(
    owner,
    { ...runtime, ...settings },
    { priceMicroUsd: tokenPrices, maxOutputTokens: 400 },
  );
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
