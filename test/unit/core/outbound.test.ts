import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import ipaddr from "ipaddr.js";
import { describe, expect, test } from "vitest";
import { createOutbound, Unreachable } from "@/server/core/outbound";
import { onCleanUp } from "@/test/support/cleanup";
import { startReceiver } from "@/test/support/receiver";

const limits = { timeoutMs: 60_000, maxBytes: 1000 };
const refusal = { code: "forbidden", message: expect.stringContaining("BERTH_ALLOW_NETWORKS") };

function outboundAllowing(...cidrs: string[]) {
  const outbound = createOutbound({ BERTH_ALLOW_NETWORKS: cidrs.map(ipaddr.parseCIDR) });
  onCleanUp(outbound.close);
  return outbound;
}

const post = (outbound, url, rules = {}, signal = new AbortController().signal) =>
  outbound.poster({ ...limits, ...rules })(url, {
    headers: { "x-one": "1" },
    json: { say: "héllo" },
    signal,
  });

describe("with no network allowed", () => {
  const outbound = outboundAllowing();

  test.each(["127.0.0.1", "localhost", "LOCALHOST", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]"])(
    "loopback written as %s is refused before any connection",
    async (host) => {
      const server = await startReceiver();
      const url = `http://${host}:${server.port}/`;
      await expect(outbound.fetcher(limits)(url)).rejects.toMatchObject(refusal);
      await expect(post(outbound, url)).rejects.toMatchObject(refusal);
      await expect(outbound.check(url)).rejects.toMatchObject(refusal);
      expect(server.connections).toBe(0);
    },
  );

  test("a URL that the admin saved opens its own origin, and no other port or name", async () => {
    const [saved, other] = [await startReceiver(), await startReceiver()];
    const fetch = outbound.fetcher({ ...limits, trustedUrls: [`${saved.url}/v1`] });
    expect((await fetch(`${saved.url}/elsewhere`)).status).toBe(204);
    await expect(fetch(other.url)).rejects.toMatchObject(refusal);
    await expect(post(outbound, other.url, { trustedUrls: [saved.url] })).rejects.toMatchObject(refusal);
    await expect(fetch(`http://localhost:${saved.port}`)).rejects.toMatchObject(refusal);
    expect(other.connections).toBe(0);
  });

  test("a connection that was opened for the admin's URL is not lent to others", async () => {
    const server = await startReceiver();
    await outbound.fetcher({ ...limits, trustedUrls: [server.url] })(server.url);
    await expect(outbound.fetcher(limits)(server.url)).rejects.toMatchObject(refusal);
    expect(server.requests).toHaveLength(1);
  });

  test("only http and https are fetched", async () => {
    await expect(outbound.fetcher(limits)("data:text/plain,hello")).rejects.toThrow("Only http and https");
  });
});

describe("with loopback allowed", () => {
  const outbound = outboundAllowing("127.0.0.0/8");
  const fetch = outbound.fetcher(limits);

  test("a Request goes out whole", async () => {
    const server = await startReceiver();
    await fetch(
      new Request(`${server.url}/a?b`, { method: "POST", headers: { "x-one": "1" }, body: "héllo" }),
    );
    expect(server.requests).toMatchObject([{ path: "/a?b", headers: { "x-one": "1" }, body: "héllo" }]);
  });

  test("a post goes out as JSON, and its reply is held to the size limit", async () => {
    const server = await startReceiver(
      ({ path }, response) => void response.end("a".repeat(Number(path.slice(1)))),
    );
    expect(await text((await post(outbound, `${server.url}/1000`)).body)).toHaveLength(1000);
    await expect(text((await post(outbound, `${server.url}/1001`)).body)).rejects.toThrow("larger than 1000");
    expect(server.requests[0]).toMatchObject({
      headers: { "x-one": "1", "content-type": "application/json", "accept-encoding": "identity" },
      body: '{"say":"héllo"}',
    });
  });

  test("a post that is cut off before its answer is Unreachable, and one that its sender ends is not", async () => {
    const rude = await startReceiver((_, response) => void response.destroy());
    await expect(post(outbound, rude.url)).rejects.toBeInstanceOf(Unreachable);
    const [controller, reason] = [new AbortController(), new Error("Enough")];
    const slow = await startReceiver(() => controller.abort(reason));
    await expect(post(outbound, slow.url, {}, controller.signal)).rejects.toBe(reason);
  });

  test("a redirect is returned, not followed, even when the caller asks", async () => {
    const target = await startReceiver();
    const server = await startReceiver(
      (_, response) => void response.writeHead(307, { location: target.url }).end(),
    );
    expect((await fetch(server.url, { redirect: "follow" })).status).toBe(307);
    expect((await post(outbound, server.url)).status).toBe(307);
    expect(target.connections).toBe(0);
  });

  test("the size limit counts a reply as it is once decompressed", async () => {
    const server = await startReceiver(({ path }, response) => {
      response
        .writeHead(200, { "content-encoding": "gzip" })
        .end(gzipSync("a".repeat(Number(path.slice(1)))));
    });
    expect(await (await fetch(`${server.url}/1000`)).text()).toHaveLength(1000);
    await expect((await fetch(`${server.url}/1001`)).text()).rejects.toThrow("larger than 1000 bytes");
  });

  test.each([
    ["says nothing", () => {}],
    ["never ends its body", (_, response) => void response.write("a")],
  ])("the deadline ends a request to a server that %s", async (_name, answer) => {
    const server = await startReceiver(answer);
    const reply = outbound.fetcher({ ...limits, timeoutMs: 200 })(server.url, {
      signal: new AbortController().signal,
    });
    await expect(reply.then((response) => response.text())).rejects.toMatchObject({ name: "TimeoutError" });
    const posted = post(outbound, server.url, { timeoutMs: 200 });
    await expect(posted.then(({ body }) => text(body))).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test("the deadline survives a garbage collection", async () => {
    const { setFlagsFromString } = await import("node:v8");
    const { runInNewContext } = await import("node:vm");
    setFlagsFromString("--expose-gc");
    const collect = runInNewContext("gc");
    const server = await startReceiver(() => collect());
    // The caller's own signal ends the request if the deadline is lost.
    const backstop = new AbortController();
    const timer = setTimeout(() => backstop.abort(new Error("The deadline never came")), 20_000);
    const reply = outbound.fetcher({ ...limits, timeoutMs: 1000 })(server.url, { signal: backstop.signal });
    await expect(reply).rejects.toMatchObject({ name: "TimeoutError" });
    clearTimeout(timer);
  });

  test("the caller's signal ends a request", async () => {
    const controller = new AbortController();
    const server = await startReceiver(() => controller.abort(new Error("Enough")));
    await expect(fetch(server.url, { signal: controller.signal })).rejects.toThrow("Enough");
  });
});
