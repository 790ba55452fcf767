import { afterAll, describe, expect, test, vi } from "vitest";
import { createOutbound } from "@/server/core/outbound";
import { createSecrets } from "@/server/core/secrets";
import { callModel, wholeReply } from "@/server/runtimes/model/call-model";
import { openProvider } from "@/server/runtimes/model/providers";
import { testProvider } from "@/server/runtimes/model/test-provider";
import { sendJson, startHttpServer } from "@/test/support/http-server";

const core = {
  secrets: createSecrets("s".repeat(32)),
  outbound: createOutbound({ BERTH_ALLOW_NETWORKS: [] }),
};
afterAll(() => core.outbound.close());

const openAi = {
  path: "/v1/chat/completions",
  header: ["authorization", "Bearer key-1"],
  list: { data: [{ id: "m" }] },
  opening: [{ choices: [{ index: 0, delta: { role: "assistant", content: "Hello" } }] }],
  ending: [
    {
      choices: [{ index: 0, delta: {}, finish_reason: "stop" }],
      usage: { prompt_tokens: 7, completion_tokens: 2 },
    },
  ],
};

/** One reply, as each kind of provider streams it. */
const kinds = {
  "openai-compatible": openAi,
  openai: openAi,
  anthropic: {
    path: "/v1/messages",
    header: ["x-api-key", "key-1"],
    list: { data: [{ id: "m" }] },
    opening: [
      {
        type: "message_start",
        message: { id: "1", model: "m", role: "assistant", usage: { input_tokens: 7 } },
      },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Hello" } },
    ],
    ending: [
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 2 } },
      { type: "message_stop" },
    ],
  },
  google: {
    path: "/v1/models/m:streamGenerateContent?alt=sse",
    header: ["x-goog-api-key", "key-1"],
    list: { models: [{ name: "models/m" }] },
    opening: [{ candidates: [{ content: { role: "model", parts: [{ text: "Hello" }] } }] }],
    ending: [
      {
        candidates: [{ finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: 7, candidatesTokenCount: 2 },
      },
    ],
  },
};

describe.each(Object.entries(kinds))("%s", (kind, { path, header: [name, value], list, opening, ending }) => {
  async function providerRow(events, fields = {}) {
    const { url } = await startHttpServer(({ url, headers }, response) => {
      if (headers[name] !== value) return sendJson(response, { error: { message: "Bad key" } }, 401);
      if (url === "/v1/models") return sendJson(response, list);
      if (url !== path) return response.writeHead(404).end();
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
    });
    return {
      name: "P",
      kind,
      baseUrl: `${url}/v1/`,
      sealedApiKey: core.secrets.seal("key-1"),
      trusted: true,
      ...fields,
    };
  }
  const prompt = [{ role: "user", content: [{ type: "text", text: "Hi" }] }];
  const limits = { timeoutMs: 60_000, maxBytes: 1e6 };
  const reply = (row, changed = {}) =>
    wholeReply(
      callModel(openProvider(core, row, { ...limits, ...changed }), "m", { prompt, maxOutputTokens: 9 }),
    );

  test("streams text and reports usage", async () => {
    const row = await providerRow([...opening, ...ending]);
    expect(await reply(row)).toMatchObject({ text: "Hello", usage: { inputTokens: 7, outputTokens: 2 } });
    expect(await testProvider(core, row, "m")).toEqual({ models: ["m"] });
  });

  test("shares one model among calls, which still get their own replies", async () => {
    const row = await providerRow([...opening, ...ending]);
    const model = (id) => openProvider(core, { ...row }, limits).model(id);
    expect(await model("m")).toBe(await model("m"));
    expect((await model("other")).modelId).toBe("other");
    expect(await Promise.all([reply(row), reply(row)])).toMatchObject([{ text: "Hello" }, { text: "Hello" }]);
  });

  test("follows a change of key, trust or limits at the next call", async () => {
    const row = await providerRow([...opening, ...ending]);
    await reply(row);
    await expect(reply({ ...row, sealedApiKey: core.secrets.seal("key-2") })).rejects.toThrow("answered 401");
    await expect(reply({ ...row, trusted: false })).rejects.toThrow("BERTH_ALLOW_NETWORKS");
    await expect(reply(row, { maxBytes: 10 })).rejects.toThrow("larger than 10 bytes");
  });

  test("fails when its stream ends early", async () => {
    await expect(reply(await providerRow(opening))).rejects.toThrow("The provider P failed");
  });

  test("never borrows the operator's key from the environment", async () => {
    for (const each of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"])
      vi.stubEnv(each, "key-1");
    const row = await providerRow([...opening, ...ending], { sealedApiKey: null });
    await expect(reply(row)).rejects.toThrow("answered 401");
    await expect(testProvider(core, row)).rejects.toThrow("Check the API key");
  });

  test("is not reached on loopback unless the admin saved it", async () => {
    await expect(reply(await providerRow([], { trusted: false }))).rejects.toThrow("BERTH_ALLOW_NETWORKS");
  });
});
