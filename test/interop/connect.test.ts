import { expect, test } from "vitest";
import { freePort, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { connectedAgent, spawnConnector } from "@/test/support/connector";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { startNginx } from "@/test/support/nginx";
import { signUp } from "@/test/support/owner";
import { servePython } from "./python";

test("an Agent Framework server answers through berth connect and the gateway, while Berth may dial nothing", async () => {
  const berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
  const gateway = await startNginx({ port: await freePort(), berthPort: Number(berth.settings.PORT) });
  const model = await startHttpServer((_, response) => {
    const choice = {
      index: 0,
      message: { role: "assistant", content: "Oslo is mild." },
      finish_reason: "stop",
    };
    sendJson(response, {
      id: "c1",
      object: "chat.completion",
      created: 1,
      model: "scripted",
      choices: [choice],
    });
  });
  const server = await servePython("agent-framework", "serve_agent_framework.py", model.url);
  const agent = await connectedAgent(await signUp(berth.url), {}, { priceMicroUsd: { perTask: 100 } });
  await spawnConnector(gateway.url, agent.token, [server]);

  const task = await agent.send("How is Oslo?");
  expect([answerOf(task), task.metadata.berth.receipt.costMicroUsd]).toEqual(["Oslo is mild.", 100]);
  expect((await (await fetch(agent.access.cardUrl)).json()).skills).toMatchObject([{ id: "answer" }]);
});
