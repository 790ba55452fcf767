/** An A2A server behind a connector, which Berth itself may not dial. */
import { beforeAll, expect, test } from "vitest";
import { findLocalServer } from "@/server/cli/connect/local-server";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { connectedAgent, startConnector, startLine } from "@/test/support/connector";
import { modelRuntime, statusText, tokenPrices } from "@/test/support/hosting";
import { gate, startHttpServer } from "@/test/support/http-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startHandMadeAgent, startRemoteAgent } from "@/test/support/remote-agent";

let url, owner;
beforeAll(async () => {
  ({ url } = await startBerth({ BERTH_ALLOW_NETWORKS: "", BERTH_LEASE_SECONDS: 60 }));
  owner = await signUp(url);
});

async function connect(server, fields = {}) {
  const agent = await connectedAgent(owner, {}, fields);
  const line = await startLine(url);
  const connector = await startConnector(line.url, agent.token, await findLocalServer(server.url));
  return { ...agent, line, connector };
}

test("it asks, and streams its answer through a break, with one request for each message", async () => {
  const rest = gate();
  const server = await startRemoteAgent(async (text, say) => {
    if (text === "Write") return "About what?";
    say("Ships ");
    await rest;
    say("sail.");
  });
  const agent = await connect(server);
  expect((await (await fetch(agent.access.cardUrl)).json()).skills).toMatchObject([{ id: "write" }]);
  const { id, ...asked } = await agent.send("Write");
  expect(statusText(asked)).toBe("About what?");

  await agent.start("Ships", { taskId: id });
  await eventually(async () => answerOf(await agent.getTask(id)) !== "");
  agent.line.cut();
  await eventually(() => agent.connector.connections() > 1);
  rest.open();
  expect(answerOf(await agent.until(id, "COMPLETED"))).toBe("Ships sail.");
  expect(server.sent()).toHaveLength(2);
});

test("the cancel of a paused task reaches it", async () => {
  const server = await startRemoteAgent(async () => "About what?");
  const agent = await connect(server);
  await agent.cancel((await agent.send("Write")).id);
  await eventually(() => server.requests.some(({ method }) => method === "tasks/cancel"));
});

const methods = {
  "message/send": () => ({ kind: "message", role: "agent", parts: [{ kind: "text", text: "Done" }] }),
};

test("requests go to the origin that was given, whatever its Card names", async () => {
  let strays = 0;
  const other = await startHttpServer((_, response) => (strays++, response.end()));
  const agent = await connect(
    await startHandMadeAgent({ card: { url: `${other.url}/rpc` }, rpcAt: "/rpc", methods }),
  );
  expect([answerOf(await agent.send("Go")), strays]).toEqual(["Done", 0]);
});

test("a caller's file URL is Berth's to fetch, so one inside the connector's network is refused", async () => {
  let fetches = 0;
  const inside = await startHttpServer((_, response) => (fetches++, response.end("Secret")));
  const server = await startHandMadeAgent({ methods });
  const agent = await connect(server);

  const task = await agent.sendParts([{ url: `${inside.url}/secret.txt` }]);
  expect([task.status.state, statusText(task)]).toEqual([
    "TASK_STATE_REJECTED",
    expect.stringContaining("not a public"),
  ]);
  expect([fetches, server.requests]).toEqual([0, []]);

  await agent.sendParts([{ url: "data:text/plain,Hi" }]);
  expect(server.requests[0].params.message.parts[0].file).toEqual({
    bytes: btoa("Hi"),
    mimeType: "text/plain",
  });
});

test("its credential for metered models outlasts a break, and its calls are charged to the task", async () => {
  const model = await startModelServer(() => ({ text: "Ahoy", usage: { input: 10, output: 20 } }));
  const { providerId } = await modelRuntime(owner, model);
  const back = gate();
  const server = await startRemoteAgent(async (content, say) => {
    await back;
    const { headers } = server.sent()[0];
    const response = await fetch(`${headers["berth-model-url"]}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${headers["berth-model-key"]}`, "content-type": "application/json" },
      body: JSON.stringify({ model: "scripted", messages: [{ role: "user", content }] }),
    });
    say((await response.json()).choices[0].message.content);
  });
  const agent = await connect(server, {
    models: [{ providerId, model: "scripted" }],
    priceMicroUsd: tokenPrices,
  });
  const { id } = await agent.start("Greet");
  await eventually(() => server.sent().length > 0);
  agent.line.cut();
  await eventually(() => agent.connector.connections() > 1);
  back.open();

  const task = await agent.until(id, "COMPLETED");
  expect([answerOf(task), task.metadata.berth.receipt.costMicroUsd]).toEqual(["Ahoy", 50]);
});
