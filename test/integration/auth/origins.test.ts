import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { userMessage } from "@/test/support/caller";
import { refusal, signUp } from "@/test/support/owner";

const berth = await startBerth();
const owner = await signUp(berth.url);
const agent = await owner.createAgent();
const newOrigin = () => `https://${randomUUID()}.example`;
const keyFor = (...allowedOrigins) => owner.issueKey(agent.id, { allowedOrigins });
const tasksOf = async ({ id }) => (await owner.api.listTasks({ query: { keyId: id } })).items.length;
const allowed = (response) => response.headers.get("access-control-allow-origin");

const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const waysIn = [
  { path: "/api/a2a/rpc", body: () => rpc("SendStreamingMessage", { message: userMessage("Hello") }) },
  { path: "/share/api/a2a/rest/message:send", body: () => ({ message: userMessage("Hello") }) },
  { path: "/api/mcp", body: () => rpc("tools/list") },
  {
    path: "/api/openai/v1/chat/completions",
    body: () => ({ model: "echo", messages: [{ role: "user", content: "Hello" }] }),
  },
];

async function call({ path, body }, key: string, origin: string) {
  const headers = {
    origin,
    authorization: `Bearer ${key}`,
    accept: "application/json, text/event-stream",
    "a2a-version": "1.0",
    "content-type": "application/json",
  };
  const response = await fetch(berth.url + path, { method: "POST", headers, body: JSON.stringify(body()) });
  await response.text();
  return response;
}

const preflight = (path, origin) =>
  fetch(berth.url + path, {
    method: "OPTIONS",
    headers: {
      origin,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization,x-stainless-os",
    },
  });

describe.each(waysIn)("at $path", (way) => {
  test("a page of an allowed origin may call, and read the answer or the refusal", async () => {
    const origin = newOrigin();
    const key = await owner.issueKey(agent.id, { allowedOrigins: [origin], requestsPerMinute: 1 });
    const asked = await preflight(way.path, origin);
    expect([asked.status, allowed(asked)]).toEqual([204, origin]);
    expect(asked.headers.get("access-control-allow-headers")).toBe("authorization,x-stainless-os");
    expect(asked.headers.get("access-control-allow-credentials")).toBeNull();

    const answers = [
      await call(way, key.key, origin),
      await call(way, key.key, origin),
      await call(way, "berth_key_0", origin),
    ];
    expect(answers.map((each) => [each.status, allowed(each)])).toEqual([
      [200, origin],
      [429, origin],
      [401, origin],
    ]);
    expect(answers[1].headers.get("access-control-expose-headers")).toContain("retry-after");
  });

  test("any other page is refused before a task is made, even where another key allows it", async () => {
    const [mine, theirs] = [newOrigin(), newOrigin()];
    expect(allowed(await preflight(way.path, theirs))).toBeNull();
    const [key, listless] = [await keyFor(mine), await keyFor(), await keyFor(theirs)];
    for (const each of [key, listless]) {
      const response = await call(way, each.key, theirs);
      expect([response.status, allowed(response), await tasksOf(each)]).toEqual([403, null, 0]);
    }
  });
});

test("a key that lists none is served whatever the Origin, as is Berth's own page", async () => {
  const origin = newOrigin();
  const stranger = await signUp(berth.url);
  await stranger.issueKey((await stranger.createAgent()).id, { allowedOrigins: [origin] });
  const answers = [
    await call(waysIn[0], (await keyFor()).key, origin),
    await call(waysIn[0], (await keyFor(newOrigin())).key, berth.url),
  ];
  expect(answers.map((each) => [each.status, allowed(each)])).toEqual([
    [200, null],
    [200, null],
  ]);
});

test("MCP, whose specification asks for it, refuses an Origin that no key lists", async () => {
  expect((await call(waysIn[2], (await keyFor()).key, newOrigin())).status).toBe(403);
});

test("a Card is shared with its key's origins, and is cached for each origin apart", async () => {
  const origin = newOrigin();
  const { cardUrl } = await keyFor(origin);
  expect(allowed(await fetch(cardUrl, { headers: { origin } }))).toBe(origin);
  expect((await fetch(cardUrl)).headers.get("vary")).toContain("Origin");
});

test("a change of the list, or a revocation, holds at once, and the management API is never shared", async () => {
  const origin = newOrigin();
  const key = await keyFor(newOrigin());
  await owner.api.updateKey({ params: key, body: { allowedOrigins: [origin] } });
  expect(allowed(await call(waysIn[0], key.key, origin))).toBe(origin);
  expect(allowed(await preflight("/api/v1/keys", origin))).toBeNull();
  await owner.api.revokeKey({ params: key });
  expect(allowed(await preflight(waysIn[0].path, origin))).toBeNull();
});

test("an origin is stored as a browser spells it", async () => {
  const typed = [
    " HTTPS://Shop.Example:443/ ",
    "https://shop.example",
    "http://localhost:5173",
    "https://bücher.example",
    "chrome-extension://abc/",
  ];
  expect((await keyFor(...typed)).allowedOrigins).toEqual([
    "https://shop.example",
    "http://localhost:5173",
    "https://xn--bcher-kva.example",
    "chrome-extension://abc",
  ]);
});

test.each([
  ["shop.example", "with its scheme"],
  ["localhost:3000", "with its scheme"],
  ["null", "with its scheme"],
  ["https://*.example", "no wildcards"],
  ["https://shop.example/help", "the origin alone, https://shop.example,"],
])("%s is no origin", async (typed, why) => {
  expect(await refusal(keyFor(typed))).toMatchObject({
    fields: ["allowedOrigins[0]"],
    message: expect.stringContaining(why),
  });
});
