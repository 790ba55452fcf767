import { once } from "node:events";
import { request } from "node:http";
import { beforeAll, describe, expect, test } from "vitest";
import WebSocket from "ws";
import { createClient } from "@/lib/api-client";
import { eventually, spawnBerth } from "@/test/support/berth";
import { answerOf, caller, userMessage } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

describe.each(["on", "off"])("beside the dashboard, with direct routes %s", (BERTH_DIRECT_ROUTES) => {
  let url, owner, key, model;

  beforeAll(async () => {
    ({ url } = await spawnBerth({
      BERTH_DASHBOARD: "on",
      BERTH_DIRECT_ROUTES,
      BERTH_METRICS_TOKEN: "scrape",
    }));
    owner = await signUp(url);
    key = await owner.issueKey((await owner.createAgent()).id);
    model = await startModelServer();
  });

  /** Unlike fetch, this sends the path exactly as it is written. */
  async function get(path: string, token = key.key) {
    const [response] = await once(
      request(url, { path, headers: { authorization: `Bearer ${token}` } }).end(),
      "response",
    );
    return response.resume();
  }

  test("every way to a Card leads there without a redirect", async () => {
    const card = new URL(key.cardUrl).pathname;
    const paths = [
      card,
      card.slice(0, -1),
      `${card}.well-known/agent-card.json`,
      `${card}/.well-known/agent-card.json`,
      `/share${card}`,
      "/api/a2a/.well-known/agent-card.json",
      "/.well-known/agent-card.json",
      "/agent.gc",
    ];
    for (const path of paths) expect([path, (await get(path)).statusCode]).toEqual([path, 200]);
  });

  test("the probes, sign-in and the management API answer, under /share too", async () => {
    for (const path of ["/api/health", "/share/api/ready", "/api/metrics", "/api/auth/csrf"]) {
      expect([path, (await get(path, "scrape")).statusCode]).toEqual([path, 200]);
    }
    const shared = createClient({ baseUrl: `${url}/share`, token: owner.token });
    expect((await shared.updateKey({ params: { id: key.id }, body: { name: "Renamed" } })).name).toBe(
      "Renamed",
    );
  });

  test.runIf(fullMatrix || BERTH_DIRECT_ROUTES === "off")("a large message arrives whole", async () => {
    const text = "x".repeat(12 * 2 ** 20);
    expect(answerOf(await caller(key, `${url}/share`).send(text)).length).toBe(text.length);
  });

  test("a stream flows while its task is still at work, and is let go when its reader leaves", async () => {
    model.play({ text: ["First", gate()] });
    const agent = caller(await issueModelKey(owner, model), `${url}/share`);
    for await (const { artifactUpdate } of agent.sendStreaming("Go")) {
      if (artifactUpdate) break;
    }
    const metrics = () => fetch(`${url}/api/metrics`, { headers: { authorization: "Bearer scrape" } });
    await eventually(async () => expect(await (await metrics()).text()).toContain("berth_open_streams 0"));
    expect(model.requests[0].aborted).toBe(false);
  });

  test("Next.js leaves a WebSocket open", async () => {
    const socket = new WebSocket(`${url}/api/a2a/ws`, {
      headers: { authorization: `Bearer ${key.key}`, "a2a-version": "1.0" },
    });
    await once(socket, "open");
    socket.send(
      JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "SendMessage",
        params: { message: userMessage("Hi") },
      }),
    );
    const [frame] = await once(socket, "message");
    socket.close();
    expect(answerOf(JSON.parse(frame).result.task)).toBe("Hi");
  });

  test("a page runs only the scripts that carry its own nonce", async () => {
    const nonces = [];
    for (const path of ["/login", "/no-such-page"]) {
      const page = await fetch(url + path, {
        headers: { "content-security-policy": "script-src 'nonce-forged'" },
      });
      const policy = page.headers.get("content-security-policy");
      const [, nonce] = /script-src 'self' 'nonce-(\S+)' 'strict-dynamic';/.exec(policy);
      const scripts = (await page.text()).match(/<script[^>]*>/g);
      expect(scripts.filter((tag) => !tag.includes(`nonce="${nonce}"`))).toEqual([]);
      expect(policy).toContain("frame-ancestors 'none'");
      expect(page.headers.get("x-powered-by")).toBeNull();
      nonces.push(nonce);
    }
    expect(nonces[0]).not.toBe(nonces[1]);
  });
});
