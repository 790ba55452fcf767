/** The behaviour suite again, with every HTTP request going through Next.js, its rewrites and the route files. */
import { beforeAll, describe, expect, test } from "vitest";
import { freePort, spawnBerth } from "@/test/support/berth";
import { caller, streamedText, userMessage, readSse } from "@/test/support/caller";
import { behaviourSuite } from "@/test/support/protocol/behaviour";
import { drivers } from "@/test/support/protocol/drivers";
import { foreignEqualsMissing } from "@/test/support/protocol/foreign";
import {
  createGate,
  protocolSettings,
  readUntil,
  scriptedAgent,
  type Scripted,
} from "@/test/support/protocol/scripted";

// The first path is rewritten to the second.
describe.each(["/share/api/a2a", "/api/a2a"])("through the route files at %s", (path) => {
  let url: string;
  let scripted: Scripted;

  beforeAll(async () => {
    const PORT = await freePort();
    const berth = await spawnBerth({
      ...(await protocolSettings()),
      PORT,
      BERTH_A2A_URL: `http://127.0.0.1:${PORT}${path}`,
      BERTH_DASHBOARD: "on",
      BERTH_DIRECT_ROUTES: "off",
    });
    url = berth.url;
    scripted = await scriptedAgent(url);
    return () => berth.kill("SIGKILL");
  });

  behaviourSuite(() => scripted, drivers);
  foreignEqualsMissing(() => scripted);

  test("the Card is at its URL, below it, and at the root paths, and nothing redirects", async () => {
    const { cardUrl, key } = await scripted.newKey();
    const below = [".well-known/agent-card.json", "/.well-known/agent.json"].map((rest) => cardUrl + rest);
    for (const each of [
      cardUrl,
      cardUrl.slice(0, -1),
      ...below,
      `${url}/.well-known/agent-card.json`,
      `${url}/agent.gc`,
    ]) {
      const response = await fetch(each, { headers: { authorization: `Bearer ${key}` }, redirect: "manual" });
      expect([each, response.status, (await response.json()).name]).toEqual([each, 200, "Scripted"]);
    }
  });

  test("a stream is not compressed, and a message of 15 MiB arrives whole", async () => {
    const [agent, gate] = [caller(await scripted.newKey()), await createGate()];
    const response = await agent.post(
      "SendStreamingMessage",
      { message: userMessage(gate.text) },
      { "accept-encoding": "gzip" },
    );
    expect(response.headers.get("content-encoding")).toBeNull();
    const events = await readUntil(readSse(response), ({ data }) => data.result.artifactUpdate);
    expect(streamedText(events.map(({ data }) => data.result))).toBe("Hello");
    gate.open();

    const task = await agent.send(`/reject ${"x".repeat(15 * 2 ** 20)}`);
    expect(task.history[0].parts[0].text).toHaveLength(15 * 2 ** 20 + "/reject ".length);
  });
});
