import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { describe, expect, test } from "vitest";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { eventually, freePort } from "@/test/support/berth";
import { onCleanUp } from "@/test/support/cleanup";
import { runNginx, startNginx } from "@/test/support/nginx";

/** Answers everything with its own address and the path that it got. */
async function startReplica(host: string, port: number) {
  const server = createServer((request, response) => response.end(`${host} ${request.url}`));
  await once(server.listen(port, host), "listening");
  const stop = () => server.close().closeAllConnections();
  onCleanUp(stop);
  return { stop };
}

/** Like Docker's DNS, it gives each of a name's addresses, to be kept for ten minutes. */
async function startDns(addresses: () => string[]) {
  const socket = createSocket("udp4").on("message", (question, { port, address }) => {
    const records = addresses().map((ip) =>
      Buffer.from([192, 12, 0, 1, 0, 1, 0, 0, 2, 88, 0, 4, ...ip.split(".").map(Number)]),
    );
    const answer = Buffer.concat([question, ...records]);
    answer.writeUInt16BE(0x8180, 2);
    answer.writeUInt16BE(records.length, 6);
    socket.send(answer, port, address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  onCleanUp(() => void socket.close());
  return `127.0.0.1:${socket.address().port}`;
}

/** Unlike `fetch`, it sends the path as it is written. */
const statusOf = (port: number, path: string) =>
  new Promise((resolve, reject) =>
    get({ host: "127.0.0.1", port, path }, (response) => resolve(response.resume().statusCode)).on(
      "error",
      reject,
    ),
  );

const cardPath = "/share/api/a2a/cards/secret-token/.well-known/agent-card.json";

describe.skipIf(!findProgram("nginx"))("under nginx", () => {
  test("the callers' gateway forwards only their routes, and logs no token when Berth is down", async () => {
    const [port, berthPort] = [await freePort(), await freePort()];
    const replica = await startReplica("127.0.0.1", berthPort);
    const { logged } = await startNginx({ port, berthPort });

    for (const path of [
      cardPath,
      "/share/api/a2a",
      "/share/api/a2a//rpc",
      "/share/api/a2a/rest/tasks?id=../a\\b",
    ])
      expect(await statusOf(port, path), path).toBe(200);
    for (const path of [
      ...["v1/agents", "auth/csrf", "metrics", "ready", "a2along"],
      ...[
        "a2a/../v1/agents",
        "a2a/%2E%2e/v1/agents",
        "a2a/..\\v1/agents",
        "v1/agents/x%2F..%2F..%2F..%2Fa2a/",
      ],
    ])
      expect(await statusOf(port, `/share/api/${path}`), path).toBe(404);

    replica.stop();
    expect(await statusOf(port, cardPath)).toBe(502);
    expect(logged()).not.toContain("secret-token");
  });

  // Only Linux has all of 127.0.0.0/8 on loopback.
  test.runIf(process.platform === "linux")(
    "the balancer passes over a replica that is down, and finds one at a new address",
    async () => {
      const [port, berthPort] = [await freePort(), await freePort()];
      let addresses = ["127.0.0.2", "127.0.0.3"];
      const [first, second] = await Promise.all(addresses.map((host) => startReplica(host, berthPort)));
      const resolver = await startDns(() => addresses);
      const { url, logged } = await runNginx("balancer.conf", port, {
        "127.0.0.11": resolver,
        ":3000": `:${berthPort}`,
      });
      const ask = async () => (await fetch(`${url}/a%2Fb?c`, { method: "POST", body: "{}" })).text();

      for (const host of addresses) await eventually(async () => (await ask()) === `${host} /a%2Fb?c`);
      first.stop();
      for (let count = 0; count < 10; count++) expect(await ask()).toBe("127.0.0.3 /a%2Fb?c");

      second.stop();
      expect(await statusOf(port, cardPath)).toBe(502);
      addresses = ["127.0.0.4"];
      await startReplica("127.0.0.4", berthPort);
      await eventually(async () => (await ask()) === "127.0.0.4 /a%2Fb?c");
      expect(logged()).not.toContain("secret-token");
    },
  );
});
