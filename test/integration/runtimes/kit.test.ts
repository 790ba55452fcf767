/** The kit in the server: its money, its timeline and its errors. */
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { eventually, startBerth, tempDir } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { skipWaits } from "@/test/support/engine";
import { filePart, host, modelRuntime, statusText } from "@/test/support/hosting";
import { prices } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

const folder = tempDir();
const outbox = (process.env.OUTBOX = tempDir());
copyFileSync("examples/modules/announce.ts", join(folder, "announce.ts"));
writeFileSync(
  join(folder, "_mail.ts"),
  `type Never = never;\n\nexport const mail = (): Never => {\n  throw new Error("No stamp");\n};`,
);
writeFileSync(
  join(folder, "scenes.ts"),
  `import { mail } from "./_mail";
interface Unused { takesLines: true }
export default {
  description: "Plays the scene that its options name.",
  inputModes: ["text/*"],
  async *run({ options: { scene, request }, parts, model, once, approve }) {
    if (scene === "throw") await once("mail", mail);
    if (scene === "yield") yield { type: "txet" };
    if (scene === "store") await once("map", () => new Map());
    if (scene === "stream") yield* model({ prompt: parts, ...request });
    if (scene === "three") await Promise.all(["a", "b", "c"].map((prompt) => model(prompt)));
    if (scene === "break") await model("a").then(mail);
    if (scene === "catch") for (;;) await model("a").then(null, () => {});
    if (scene === "later") { await approve("go"); yield { type: "text", text: "Once. " }; yield* model("a"); }
  },
};`,
);

const berth = await startBerth({ BERTH_MODULES_DIR: folder, BERTH_MAX_STEPS: 5 });
const owner = await signUp(berth.url);
const model = await startModelServer(undefined, { apiKey: "provider-key" });
const { providerId } = await modelRuntime(owner, model, "provider-key");
const models = ["small", "large"].map((model) => ({ providerId, model }));

/** A call holds a little over 100, and one that is answered with `reply` costs 50. */
const fields = { models, priceMicroUsd: prices, maxOutputTokens: 50 };
const reply = (text) => ({ text, usage: { input: 10, output: 20 } });
const hostScene = (scene, { request = undefined, key = {}, ...more } = {}) =>
  host(owner, { kind: "module", name: "scenes", options: { scene, request } }, { ...fields, ...more }, key);

const costOf = (task) => task.metadata.berth.receipt.costMicroUsd;
const timelineOf = async ({ id }) => (await owner.api.getTimeline({ params: { id }, query: {} })).items;
const reach = (agent, { id }, state) =>
  eventually(() => agent.getTask(id).then((task) => task.status.state === `TASK_STATE_${state}` && task));

async function approve(agent, { id }) {
  const { callId } = (await agent.inspect(id)).awaitedCall;
  await owner.api.decideApproval({ params: { id }, body: { callId, approved: true } });
}

afterAll(async () => expect(await checkBooks(berth.services.db)).toEqual([]));

describe("the durable example", () => {
  async function putToSleep() {
    model.play(reply(["Version 2", " is out."]));
    const agent = await host(owner, { kind: "module", name: "announce" }, fields);
    const task = await agent.send("Announce version 2");
    await approve(agent, task);
    await eventually(async () => (await agent.inspect(task.id)).waiting?.reason === "sleep");
    return { agent, task };
  }

  test("drafts, waits for its owner, sleeps with no worker, and publishes", async () => {
    const { agent, task } = await putToSleep();
    await eventually(() => berth.services.tasks.runningTurns() === 0);
    await skipWaits(berth.services);

    const done = await reach(agent, task, "COMPLETED");
    expect(done.artifacts.map(({ parts }) => parts[0].text)).toEqual([
      "Version 2 is out.",
      `\nPublished as ${readdirSync(outbox)}.`,
    ]);
    expect([costOf(done), model.requests.length]).toEqual([150, 1]);
    const shown = (await timelineOf(task)).filter(({ type }) => /held|charged|queued|once/.test(type));
    expect(shown).toMatchObject([
      { type: "held", model: "small" },
      { type: "charged", entries: [{ amountMicroUsd: 50, inputTokens: 10, outputTokens: 20 }] },
      { type: "queued", sleep: true },
      { type: "once", name: "publish" },
    ]);
  });

  test("is woken by a message", async () => {
    const { agent, task } = await putToSleep();
    expect(answerOf(await agent.send("Stop", { taskId: task.id }))).toContain("Called off.");
  });

  test("is canceled in its sleep, and pays for its draft alone", async () => {
    const { agent, task } = await putToSleep();
    const canceled = await agent.call("CancelTask", { id: task.id });
    expect([canceled.status.state, costOf(canceled)]).toEqual(["TASK_STATE_CANCELED", 50]);
  });
});

describe("turn.model", () => {
  test("sends the settings and the caller's files, within the agent's limit on output", async () => {
    model.play(reply("Fine."));
    const request = { model: "large", instructions: "Be brief.", temperature: 0.5, maxOutputTokens: 9000 };
    const agent = await hostScene("stream", { request });
    await agent.sendParts([filePart("Notes", { filename: "a.txt" })]);
    expect(model.requests[0].body).toMatchObject({ model: "large", temperature: 0.5, max_tokens: 50 });
    expect(JSON.stringify(model.requests[0].body.messages)).toMatch(/Be brief.*a\.txt.*Notes/);
  });

  test("holds for calls that are under way together, and charges each", async () => {
    const rest = gate();
    model.play(reply([rest, "Done."]));
    const agent = await hostScene("three");
    const task = await agent.start("Go");
    await eventually(() => model.requests.length === 3);
    expect((await owner.api.getKey({ params: agent.access })).heldMicroUsd).toBeGreaterThan(400);
    rest.open();
    expect(costOf(await reach(agent, task, "COMPLETED"))).toBe(250);
  });

  test("is refunded when the module fails afterwards", async () => {
    model.play(reply("Fine."));
    const agent = await hostScene("break");
    const task = await agent.send("Go");
    expect((await agent.ledger(task.id)).map((row) => row.amountMicroUsd)).toEqual([50, 0, -50]);
  });

  test("is charged an estimate, and stopped, when the task is canceled in the middle of it", async () => {
    model.play(reply(["Twelve bytes", gate()]));
    const agent = await hostScene("stream");
    const task = await agent.start("Go");
    await eventually(async () => answerOf(await agent.getTask(task.id)) === "Twelve bytes");
    const { receipt } = (await agent.call("CancelTask", { id: task.id })).metadata.berth;
    expect(receipt).toMatchObject({
      estimated: true,
      outputTokens: 3,
      costMicroUsd: receipt.inputTokens + 6,
    });
    await eventually(() => model.requests[0].aborted);
  });

  test.each([
    ["the budget", { budgetMicroUsd: 299 }, "REJECTED", /budget/, 100],
    ["the limit on calls", {}, "FAILED", /5 model calls/, 250],
  ])("stops the task at %s, whatever the module catches", async (_, key, state, why, cost) => {
    model.play(reply("Fine."));
    const task = await (await hostScene("catch", { key })).send("Go");
    expect([task.status.state, costOf(task)]).toEqual([`TASK_STATE_${state}`, cost]);
    expect(statusText(task)).toMatch(why);
  });

  test("pauses a task that has been approved until there is money, and doubles nothing", async () => {
    model.play(reply("Fine."));
    const agent = await hostScene("later", { key: { budgetMicroUsd: 110 } });
    const task = await agent.send("Go");
    await approve(agent, task);
    await reach(agent, task, "INPUT_REQUIRED");
    await owner.api.updateKey({ params: agent.access, body: { budgetMicroUsd: 1000 } });
    expect(answerOf(await agent.send("Go on", { taskId: task.id }))).toBe("Once. Fine.");
  });

  test("rejects the task, for free, when the provider refuses the caller's content", async () => {
    model.play({ status: 400, error: "The content filter was triggered" });
    const task = await (await hostScene("stream")).send("Go");
    expect([task.status.state, costOf(task)]).toEqual(["TASK_STATE_REJECTED", 0]);
  });
});

test.each([
  ["what a helper throws", "throw", {}, /^No stamp \(at _mail\.ts:4\)$/],
  ["a wrong event", "yield", {}, /not an event \(at scenes\.ts:8\)/],
  ["a result that cannot be stored", "store", {}, /holds a Map.*\(at scenes\.ts:9\)$/],
  [
    "a model that is not allowed",
    "stream",
    { request: { model: "huge" } },
    /may call: small, large \(at scenes\.ts:10\)$/,
  ],
  ["an agent with no models", "stream", { models: [] }, /may call no model.*\(at scenes\.ts:10\)$/],
  ["a provider's failure", "stream", {}, /401.*\(at scenes\.ts:10\)$/],
])("the owner is told the author's line for %s", async (_, scene, more, expected) => {
  model.play({ status: 401, error: "Wrong key: provider-key" });
  const agent = await hostScene(scene, more);
  const task = await agent.send("Go");
  expect((await agent.inspect(task.id)).cause).toMatch(expected);
  expect(costOf(task)).toBe(0);
  expect(JSON.stringify(await timelineOf(task))).not.toContain("provider-key");
});

test("an allowed model's provider is of the workspace, and outlasts the versions that use it now", async () => {
  const foreign = await modelRuntime(await signUp(berth.url), model);
  await expect(hostScene("stream", { models: [foreign] })).rejects.toMatchObject({
    errors: [{ field: "models[0].providerId" }],
  });
  await expect(hostScene("stream", { models: [models[0], models[0]] })).rejects.toThrow("each model once");

  const spare = await modelRuntime(owner, model);
  const { agent } = await hostScene("stream", { models: [spare] });
  const remove = () => owner.api.deleteProvider({ params: { id: spare.providerId } });
  await expect(remove()).rejects.toThrow("is used by");
  await owner.api.updateAgent({ params: agent, body: { ...agent, models: [] } });
  await remove();
  expect(await owner.api.rollBackAgent({ params: agent, body: { version: 1 } })).toMatchObject({
    models: [],
    warnings: ["This version may no longer call scripted, of a deleted provider."],
  });
});
