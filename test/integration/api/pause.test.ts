import { beforeAll, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { answerOf, caller, userMessage } from "@/test/support/caller";
import { gate } from "@/test/support/http-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

let owner, api, model, runtime;

beforeAll(async () => {
  owner = await signUp((await startBerth()).url);
  api = owner.api;
  model = await startModelServer();
  const body = { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl };
  runtime = { kind: "model", providerId: (await api.createProvider({ body })).id, model: "scripted" };
});

test("a paused agent refuses a new send and makes no task, answers a retry, and works once resumed", async () => {
  const params = await owner.createAgent();
  const shop = caller(await owner.issueKey(params.id));
  const accepted = { message: userMessage("Before") };
  const { task } = (await shop.rpc("SendMessage", accepted)).result;

  const { pausedAt } = await api.pauseAgent({ params });
  expect((await api.pauseAgent({ params })).pausedAt).toBe(pausedAt);
  expect((await shop.rpc("SendMessage", { message: userMessage("During") })).error.message).toContain(
    "paused",
  );
  expect((await shop.rpc("SendMessage", accepted)).result.task.id).toBe(task.id);
  expect((await api.listTasks({ query: { agentId: params.id } })).items).toHaveLength(1);

  expect(await api.resumeAgent({ params })).toMatchObject({ pausedAt: null, version: 1 });
  expect(answerOf(await shop.send("After"))).toBe("After");
  expect((await api.listAudit({ query: { limit: 3 } })).items).toMatchObject([
    { action: "agent.resume", detail: { name: "Echo" } },
    { action: "agent.pause", detail: { name: "Echo" } },
    { action: "key.create" },
  ]);
});

test("its running task goes on, asks, and takes the answer", async () => {
  const params = await owner.createAgent({ runtime });
  const shop = caller(await owner.issueKey(params.id));
  const held = gate();
  model.play({
    text: ["One moment", held],
    toolCalls: [{ name: "ask_caller", input: { question: "Which?" } }],
  });
  const { id } = await shop.start("Book it");
  await api.pauseAgent({ params });
  held.open();
  await expect
    .poll(async () => (await shop.getTask(id)).status.state, { timeout: 20_000 })
    .toBe("TASK_STATE_INPUT_REQUIRED");

  model.play({ text: "Booked" });
  const { result } = await shop.rpc("SendMessage", { message: { ...userMessage("That one"), taskId: id } });
  expect(result.task.status.state).toBe("TASK_STATE_COMPLETED");
});

test("pausing names the agents that delegate to it, whose models are then refused", async () => {
  const clerk = await owner.createAgent({ name: "Clerk" });
  const boss = await owner.createAgent({
    name: "Boss",
    runtime: { ...runtime, delegateAgentIds: [clerk.id] },
  });
  expect((await api.pauseAgent({ params: clerk })).warnings).toEqual([
    expect.stringContaining("the agent Boss"),
  ]);

  model.play({ toolCalls: [{ name: "agent_clerk", input: { message: "File it" } }] }, { text: "Later" });
  await caller(await owner.issueKey(boss.id)).send("Go");
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("paused");
  expect((await api.listTasks({ query: { agentId: clerk.id } })).items).toEqual([]);
});
