import { beforeAll, describe, expect, test } from "vitest";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { freePort, startBerth } from "@/test/support/berth";
import { caller, collect, streamedText, userMessage } from "@/test/support/caller";
import { startNginx } from "@/test/support/nginx";
import { drivers } from "@/test/support/protocol/drivers";
import { createGate, protocolSettings, readUntil, scriptedAgent } from "@/test/support/protocol/scripted";

describe.skipIf(!findProgram("nginx"))("behind nginx, which forwards only /share/api/*", () => {
  let gateway: string;
  let access;

  beforeAll(async () => {
    const port = await freePort();
    const BERTH_A2A_URL = `http://127.0.0.1:${port}/share/api/a2a`;
    const berth = await startBerth({ ...(await protocolSettings()), BERTH_GRPC_PORT: 0, BERTH_A2A_URL });
    gateway = (await startNginx({ port, berthPort: Number(berth.settings.PORT) })).url;
    access = await (await scriptedAgent(berth.url)).newKey();
  });

  test("the Card names only the gateway, where nothing else of Berth is to be had", async () => {
    const card = await (await fetch(access.cardUrl)).text();
    const urls = [access.cardUrl, ...card.match(/(http|ws):\/\/[^"]+/g)];
    expect(urls.filter((url) => !url.replace(/^ws/, "http").startsWith(`${gateway}/share/api/a2a/`))).toEqual(
      [],
    );
    expect((await fetch(`${gateway}/api/health`)).status).toBe(404);
  });

  // The agent does not finish until its first words have been read, so a buffered stream would hang.
  test.each(drivers.filter(({ name }) => name !== "gRPC"))(
    "a client finds the Card and streams unbuffered over $name $version",
    async ({ connect }) => {
      const gate = await createGate();
      const events = (await connect(access)).stream("SendStreamingMessage", {
        message: userMessage(gate.text),
      });
      const early = await readUntil(events, (event) => event.artifactUpdate);
      gate.open();
      expect([streamedText(early), streamedText(await collect(events))]).toEqual(["Hello", " world"]);
    },
  );

  test("a message beyond nginx's default of 1 MiB passes", async () => {
    const text = "x".repeat(2 ** 21);
    expect((await caller(access).send(text)).artifacts[0].parts[0].text).toHaveLength(text.length);
  });
});
