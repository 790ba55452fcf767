import { describe, expect, test, vi } from "vitest";
import { openProvider } from "@/server/runtimes/model/providers";
import { Retries } from "@/server/runtimes/model/retry";
import { testProvider } from "@/server/runtimes/model/test-provider";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { callOn, core, limits, standIn } from "@/test/support/model-call";
import { gate } from "@/test/support/model-server";

describe.each(["compatible", "openai", "azure", "anthropic", "gemini"])("%s", (service) => {
  test("streams text, and reports cached and reasoning tokens as parts of the totals", async () => {
    const { model, row, name, call } = await standIn({ service });
    model.play({ text: ["Hel", "lo"], usage: { input: 70, output: 20, cached: 50, reasoning: 15 } });
    expect(await call()).toMatchObject({
      text: "Hello",
      usage: {
        inputTokens: 70,
        outputTokens: 20,
        cacheReadTokens: 50,
        ...(service !== "anthropic" && { reasoningTokens: 15 }),
      },
    });
    expect(await testProvider(core, row, { model: name })).toEqual({ models: ["scripted"] });
    expect(model.refusals).toEqual([]);
  });

  test("shares one model among calls, which still get their own replies", async () => {
    const { row, call } = await standIn({ service });
    function model(id) {
      const provider = openProvider(core, { ...row }, limits);
      return provider.model(provider.api, id);
    }
    expect(await model("m")).toBe(await model("m"));
    expect(await model("other")).not.toBe(await model("m"));
    // Chat Completions names the model in each request, and the SDK's models keep their name.
    const { api } = openProvider(core, row, limits);
    const asked = () => api.shape({ prompt: [] }, { model: "other", quirks: new Set() }).body.model;
    expect(api.name === "chat" ? asked() : (await model("other")).modelId).toBe("other");
    expect(await Promise.all([call(), call()])).toMatchObject([
      { text: "You said: Hi" },
      { text: "You said: Hi" },
    ]);
  });

  test("follows a change of key, trust or limits at the next call", async () => {
    const { call } = await standIn({ service });
    await call();
    await expect(call({}, { sealedApiKey: core.secrets.seal("key-2") })).rejects.toThrow("answered 401");
    await expect(call({}, { trusted: false })).rejects.toThrow("BERTH_ALLOW_NETWORKS");
    await expect(call({}, {}, { maxBytes: 10 })).rejects.toThrow("larger than 10 bytes");
  });

  test.each([{ cut: "end" }, { cut: "overload" }, { finishReason: "abort" }])(
    "fails, and is not asked again, when half an answer ends in %o",
    async (ending) => {
      const { model, call } = await standIn({ service });
      model.play({ text: "Half", ...ending });
      await expect(call()).rejects.toThrow("The provider P");
      expect(model.requests).toHaveLength(1);
    },
  );

  test("is asked again after an overload in a stream with no text", async () => {
    const { model, call } = await standIn({ service });
    model.play({ cut: "overload" }, "Here");
    expect((await call()).text).toBe("Here");
  });

  test("is hung up on when its stream says nothing", async () => {
    const { model, call } = await standIn({ service });
    model.play({ text: [gate()] });
    await expect(call({}, {}, { idleMs: 50 })).rejects.toThrow(
      "nothing for 0.05 seconds (BERTH_MODEL_IDLE_SECONDS)",
    );
  });

  test("never borrows the operator's key from the environment", async () => {
    for (const each of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"])
      vi.stubEnv(each, "key-1");
    const { row, call } = await standIn({ service }, { sealedApiKey: null });
    await expect(call()).rejects.toThrow("answered 401");
    await expect(testProvider(core, row)).rejects.toThrow("Check the API key");
  });
});

test("pings do not keep a silent stream open", async () => {
  const { url } = await startHttpServer((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const timer = setInterval(() => response.write(': ping\n\ndata: {"choices":[{"delta":{}}]}\n\n'), 5);
    response.on("close", () => clearInterval(timer));
  });
  const { call } = await standIn({}, { baseUrl: url });
  await expect(call({}, {}, { idleMs: 200 })).rejects.toThrow("BERTH_MODEL_IDLE_SECONDS");
});

describe("OpenAI's two APIs", () => {
  /** A provider with no base URL, whose requests for OpenAI are handed to the stand-in. */
  async function withNoBaseUrl(options, api = null) {
    const { model, row } = await standIn({ service: "openai", ...options });
    const toStandIn = (way) => () => (url, init) =>
      way({ ...limits, trustedUrls: [model.baseUrl] })(new URL(new URL(url).pathname, model.baseUrl), init);
    const outbound = { fetcher: toStandIn(core.outbound.fetcher), poster: toStandIn(core.outbound.poster) };
    const provider = openProvider({ ...core, outbound }, { ...row, api, baseUrl: null }, limits);
    return { model, call: (settings) => callOn(provider, settings) };
  }
  const tools = [{ name: "find", description: "", inputSchema: { type: "object", properties: {} } }];

  test("with no base URL, a model that takes tools only over Responses works, and nothing is stored", async () => {
    const { model, call } = await withNoBaseUrl({});
    await call({ model: "gpt-5.6", tools });
    expect(model.requests).toMatchObject([
      { url: "/v1/responses", body: { store: false, tools: [{ strict: false }] } },
    ]);
  });

  test("a key that may not use Responses gets Chat Completions, unless the owner chose", async () => {
    const { model, call } = await withNoBaseUrl({ mayUseResponses: false });
    await call({ model: "gpt-4.1" });
    await call({ model: "gpt-4.1" });
    expect(model.requests).toMatchObject(
      Array(2).fill({ url: "/v1/chat/completions", body: { store: false } }),
    );
    expect(model.refusals).toHaveLength(1);

    const chosen = await withNoBaseUrl({ mayUseResponses: false }, "responses");
    await expect(chosen.call({ model: "gpt-4.1" })).rejects.toThrow("api.responses.write");
  });

  test("with a base URL it is Chat Completions, and a model that needs Responses is said to", async () => {
    const { model, call } = await standIn({ service: "openai" }, { api: null });
    await call({ model: "gpt-5" });
    expect([model.requests[0].url, model.refusals]).toEqual(["/v1/chat/completions", []]);
    await expect(call({ tools })).rejects.toThrow("with its API (api) set");
  });

  test.each([
    ["openai", "chat"],
    ["openai", "responses"],
    ["openai-compatible", null],
  ])(
    "a reasoning model under its owner's name works over %s, %s, and is refused only once",
    async (kind, api) => {
      const { model, call, sent } = await standIn({ service: "openai", isVerified: false }, { kind, api });
      const settings = { model: "house-model", temperature: 0.2 };
      await call(settings);
      model.play("Again");
      await call(settings);
      expect([model.refusals, sent().max_completion_tokens ?? sent().max_output_tokens]).toEqual([[], 4096]);
    },
  );

  test("a server that knows no `store` is not sent it", async () => {
    const { call } = await standIn({ service: "mistral" }, { kind: "openai" });
    expect((await call()).text).toBe("You said: Hi");
  });
});

test.each([
  ["openai", "/openai/deployments/d?api-version=1", "/openai/deployments/d/chat/completions?api-version=1"],
  [
    "openai-compatible",
    "/openai/deployments/d/chat/completions?api-version=1",
    "/openai/deployments/d/chat/completions?api-version=1",
  ],
  ["openai", "/?api-version=1", "/openai/deployments/my-deployment/chat/completions?api-version=1"],
  ["openai", "/openai/v1/?api-version=preview", "/openai/v1/chat/completions?api-version=preview"],
  ["azure", "/", "/openai/v1/responses"],
  ["azure", "/openai/responses?api-version=1", "/openai/responses?api-version=1"],
  ["azure", "/openai/deployments/d?api-version=1", "/openai/deployments/d/chat/completions?api-version=1"],
])("Azure as the kind %s at %s is called at %s", async (kind, given, called) => {
  const { model, row } = await standIn({ service: "azure" }, { kind });
  row.baseUrl += given;
  expect(await testProvider(core, row, { model: "my-deployment" })).toEqual({ models: ["scripted"] });
  expect(model.requests.map(({ url }) => url)).toEqual([called]);
});

test.each([
  [
    "anthropic",
    { "": { data: [{ id: "a" }], has_more: true, last_id: "a" }, "?after_id=a": { data: [{ id: "b" }] } },
  ],
  [
    "openai",
    { "": { data: [{ id: "a" }], has_more: true }, "?after=a": { data: [{ id: "b" }], has_more: false } },
  ],
  [
    "google",
    {
      "": { models: [{ name: "models/a" }], nextPageToken: "x=" },
      "?pageToken=x%3D": { models: [{ name: "models/b" }] },
    },
  ],
  ["openai-compatible", { "": [{ id: "b" }, { id: "a" }] }],
])("the model list of %s is read whole", async (kind, pages) => {
  const { url } = await startHttpServer(({ url }, response) =>
    sendJson(response, pages[url.replace("/models", "")]),
  );
  expect(await testProvider(core, { name: "P", kind, baseUrl: url, trusted: true })).toEqual({
    models: ["a", "b"],
  });
});

describe("tries", () => {
  /** The seconds at which a call that always fails this way is sent. */
  function triesOf(failure, retries = new Retries(true)) {
    const times = [0];
    for (let delay; (delay = retries.delayAfter(failure, times.at(-1))) !== undefined;)
      times.push(times.at(-1) + delay);
    return times.map((ms) => ms / 1000);
  }

  test.each([undefined, 1000, 20_000, 50_000, 61_000])(
    "outlast a minute of 429 with Retry-After %s ms",
    (retryAfterMs) => {
      const times = triesOf({ kind: "rate-limited", retryAfterMs });
      expect(times.at(-1)).toBeGreaterThan(60);
      expect(times.at(-1)).toBeLessThan(150);
      expect(times[1] * 1000).toBeGreaterThanOrEqual(retryAfterMs ?? 1);
    },
  );

  test("end within 20 seconds of an overload", () => {
    expect(triesOf({ kind: "overloaded" })).toEqual([0, 0.25, 1.25, 3.25, 7.25, 15.25]);
  });

  test("are three for a server that cannot be reached, and for a test", () => {
    expect(triesOf({ kind: "unreachable" })).toHaveLength(3);
    expect(triesOf({ kind: "rate-limited" }, new Retries(false))).toHaveLength(3);
  });
});
