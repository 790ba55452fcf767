/** Who gets a connected agent's tasks, and what becomes of them when nobody does. */
import { beforeAll, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { connectedAgent, programOf, startConnector } from "@/test/support/connector";
import { filePart, host, statusText } from "@/test/support/hosting";
import { gate } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";

let url, owner;
beforeAll(async () => {
  ({ url } = await startBerth({ BERTH_ALLOW_NETWORKS: "", BERTH_DRAIN_SECONDS: 60 }));
  owner = await signUp(url);
});

const saying = (text: string) => programOf({ run: async () => text }, text);
const priced = { priceMicroUsd: { perTask: 100 } };

test("a task waits for a connector, says why, and is then answered and billed", async () => {
  const agent = await connectedAgent(owner, {}, priced);
  const { id } = await agent.start("Hello");
  expect((await agent.inspect(id)).waiting).toEqual({ reason: "connector", turns: 0 });

  await startConnector(`${url}/share`, agent.token, saying("Here"));
  const task = await agent.until(id, "COMPLETED");
  expect([answerOf(task), task.metadata.berth.receipt.costMicroUsd]).toEqual(["Here", 100]);
  expect(await agent.connectors()).toMatchObject([
    { state: "ready", tokenName: "Laptop", source: "inline", codeVersion: "Here", turns: 10 },
  ]);
});

test("a task that has waited as long as the owner allows fails, at no charge", async () => {
  const agent = await connectedAgent(owner, { maxWaitSeconds: 0 }, priced);
  const task = await agent.send("Hello");
  expect([task.status.state, statusText(task)]).toEqual([
    "TASK_STATE_FAILED",
    expect.stringContaining("offline"),
  ]);
  expect(task.metadata.berth.receipt.costMicroUsd).toBe(0);
  expect((await agent.inspect(task.id)).cause).toContain("maxWaitSeconds");
});

test("connectors share the work, each up to its turns, and a task behind busy ones does not expire", async () => {
  const agent = await connectedAgent(owner, { maxWaitSeconds: 0 });
  const open = gate();
  const running: string[] = [];
  for (const [name, turns] of [
    ["one", 1],
    ["two", 2],
  ] as const) {
    const run = async () => void (running.push(name), await open);
    await startConnector(url, agent.token, programOf({ run }), turns);
  }
  const tasks = await Promise.all([1, 2, 3, 4].map(() => agent.start("Work")));
  await eventually(() => running.length === 3);
  // Upkeep has been round once it has failed another agent's task.
  await (await connectedAgent(owner, { maxWaitSeconds: 0 })).send("Expire");

  expect(running.toSorted()).toEqual(["one", "two", "two"]);
  const waiting = await Promise.all(tasks.map(async ({ id }) => (await agent.inspect(id)).waiting));
  expect(waiting.filter(Boolean)).toEqual([{ reason: "connector", turns: 3 }]);
  open.open();
  for (const { id } of tasks) await agent.until(id, "COMPLETED");
});

test("the Card, and what is admitted, follow what the newest code declares", async () => {
  const agent = await connectedAgent(owner);
  const early = await agent.start("", { parts: [filePart("x", { filename: "a.png" })] });
  const skills = async () => (await (await fetch(agent.access.cardUrl)).json()).skills.map(({ id }) => id);
  expect(await skills()).toEqual(["general"]);

  const connector = await startConnector(
    url,
    agent.token,
    programOf({ skills: [{ id: "sum", name: "Sum" }] }),
  );
  expect(await skills()).toEqual(["sum"]);
  expect(statusText(await agent.until(early.id, "REJECTED"))).toContain("does not take image/png");
  await expect(agent.sendParts([filePart("x", { filename: "a.png" })])).rejects.toMatchObject({
    code: -32005,
  });

  connector.use(programOf({ skills: [{ id: "product", name: "Product" }] }, "edited"));
  await eventually(async () => (await skills()).includes("product"));
});

test("a connector that leaves finishes its step, and the next step goes to the new code", async () => {
  const agent = await connectedAgent(owner);
  const [began, open] = [gate(), gate()];
  const code = (version: string) =>
    programOf({
      async *run({ step }) {
        began.open();
        await open;
        yield { type: "text", text: `${version} ` };
        if (step === 1) yield { type: "continue" };
      },
    });
  const old = await startConnector(url, agent.token, code("old"));
  const { id } = await agent.start("Go");
  await began;
  await startConnector(url, agent.token, code("new"));
  old.leave();
  await eventually(async () => (await agent.connectors()).some(({ state }) => state === "leaving"));
  open.open();

  expect(answerOf(await agent.until(id, "COMPLETED"))).toBe("old new ");
  expect(await old.ended).toBeUndefined();
  await eventually(async () => (await agent.connectors()).length === 1);
  expect((await owner.api.listRecoveries({ query: { taskId: id } })).items).toEqual([]);
});

test("a cancel reaches the module's signal", async () => {
  const agent = await connectedAgent(owner);
  const [began, aborted] = [gate(), gate()];
  const run = async ({ signal }) => {
    signal.addEventListener("abort", aborted.open);
    began.open();
    await aborted;
  };
  await startConnector(url, agent.token, programOf({ run }));
  const { id } = await agent.start("Go");
  await began;
  expect((await agent.cancel(id)).status.state).toBe("TASK_STATE_CANCELED");
  await aborted;
});

test("it delegates only to the agents that its owner lists", async () => {
  const [listed, other] = await Promise.all([1, 2].map(() => host(owner, { kind: "module", name: "echo" })));
  const agent = await connectedAgent(owner, { delegateAgentIds: [listed.agent.id] });
  const run = async ({ parts, delegate }) => {
    const result = await delegate({ agentId: parts[0].text, parts });
    return result.error ?? result.state;
  };
  await startConnector(url, agent.token, programOf({ run }));
  expect(answerOf(await agent.send(listed.agent.id))).toBe("completed");
  expect(answerOf(await agent.send(other.agent.id))).toBe("unknown-agent");
  const { calledBy } = await owner.api.previewAgentDeletion({ params: listed.agent });
  expect(calledBy).toMatchObject([{ id: agent.agent.id }]);
});

test("revoking a token cuts its connector off for good, fails its turn for free, and is audited", async () => {
  const agent = await connectedAgent(owner, {}, priced);
  const began = gate();
  const connector = await startConnector(
    url,
    agent.token,
    programOf({ run: async () => void (began.open(), await gate()) }),
  );
  const { id } = await agent.start("Go");
  await began;
  await owner.api.revokeConnectorToken({ params: { id: agent.tokenId } });

  expect((await connector.ended).message).toContain("revoked");
  expect((await agent.until(id, "FAILED")).metadata.berth.receipt.costMicroUsd).toBe(0);
  expect(await agent.connectors()).toEqual([]);
  const { items } = await owner.api.listAudit({ query: { limit: 2 } });
  expect(items.map(({ action }) => action)).toEqual(["connector-token.revoke", "connector-token.create"]);
});
