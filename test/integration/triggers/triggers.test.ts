import { createHmac, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { newRun, recordSkip } from "@/server/triggers/runs";
import { eventually, launch, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { monthly } from "@/test/support/months";
import { refusal, signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

const berth = await startBerth({ BERTH_MODULES_DIR: "test/support/protocol/modules" });
const { db } = berth.services;
const owner = await signUp(berth.url);
const { api } = owner;
const newAgent = (fields = {}) =>
  owner.createAgent({ runtime: { kind: "module", name: "scripted" }, ...fields });
const agent = await newAgent();

const add = (body, params = agent) => api.createTrigger({ params, body: { name: "Trigger", ...body } });
const addHook = (body = {}, at = agent) => add({ kind: "webhook", ...body }, at);
const addSchedule = (body = {}, at = agent) =>
  add({ kind: "schedule", cron: "0 0 29 2 *", message: "Tick", ...body }, at);
const change = (params, body) => api.updateTrigger({ params, body });
const runsOf = async (params) => (await api.listTriggerRuns({ params, query: { limit: 500 } })).items;
const taskOf = ({ taskId }) => api.getTask({ params: { id: taskId } });
const reaches = (run, state) => eventually(async () => (await taskOf(run)).state === state);

async function post({ url }, body = "Hello", headers = {}) {
  const response = await fetch(url, { method: "POST", body, headers });
  return { status: response.status, ...(await response.json()) };
}

/** Has a schedule's time come, and gives the run. */
async function comeDue({ id }, at = new Date("2016-02-29T00:00Z")) {
  await db.trigger.update({ where: { id }, data: { nextRunAt: at } });
  await eventually(async () => (await db.trigger.findUnique({ where: { id } })).nextRunAt > new Date());
  return (await runsOf({ id }))[0];
}

describe("a schedule", () => {
  test("runs once for all the times that it missed, with a key of its own", async () => {
    const schedule = await addSchedule();
    const run = await comeDue(schedule);
    expect(await runsOf(schedule)).toMatchObject([
      { cause: "schedule", scheduledFor: "2016-02-29T00:00:00.000Z" },
    ]);
    expect(await taskOf(run)).toMatchObject({ via: "schedule", keyId: schedule.keyId, preview: "Tick" });
    expect(await api.getTrigger({ params: schedule })).toMatchObject({
      nextRuns: schedule.nextRuns,
      lastRun: { id: run.id },
    });
  });

  test("skips while its last run is going, however often, unless it allows overlap", async () => {
    const schedule = await addSchedule({ message: "/approve" });
    await reaches(await api.runTrigger({ params: schedule }), "auth-required");
    for (let count = 0; count < 101; count++)
      await recordSkip(db, newRun(schedule.id, "schedule"), "overlap");
    expect(await comeDue(schedule)).toMatchObject({ skipped: "overlap", taskId: null });
    expect(await runsOf(schedule)).toHaveLength(101);
    await change(schedule, { overlap: "allow" });
    expect(await comeDue(schedule)).toMatchObject({ skipped: null });
  });

  test("is not held up by a question that nobody will answer", async () => {
    const schedule = await addSchedule({ message: "/ask" });
    await reaches(await api.runTrigger({ params: schedule }), "input-required");
    expect(await comeDue(schedule)).toMatchObject({ skipped: null });
  });

  test("says why it does not run, and runs again once that is mended", async () => {
    const paid = await newAgent({ priceMicroUsd: { perTask: 10 } });
    const schedule = await addSchedule({ budgetMicroUsd: 9 }, paid);
    const blockOf = async () => (await api.getTrigger({ params: schedule })).blockedBy;
    expect([(await comeDue(schedule)).state, await blockOf()]).toEqual(["rejected", "budget"]);

    await api.pauseAgent({ params: paid });
    expect([(await comeDue(schedule)).skipped, await blockOf()]).toEqual(["agent-paused", "agent-paused"]);
    await api.resumeAgent({ params: paid });

    const { warnings } = await api.revokeKey({ params: { id: schedule.keyId } });
    expect(warnings).toEqual([expect.stringContaining("the trigger Trigger cannot run")]);
    expect([(await comeDue(schedule)).skipped, await blockOf()]).toEqual(["key-ended", "key-revoked"]);
    expect(await refusal(api.runTrigger({ params: schedule }))).toMatchObject({ status: 409 });

    expect(await change(schedule, { keyId: null })).toMatchObject({ blockedBy: null, ownsKey: true });
    await reaches(await api.runTrigger({ params: schedule }), "completed");
  });

  test("keeps its time while its key is over the rate limit, and holds up no other", async () => {
    const key = await owner.issueKey(agent.id, { requestsPerMinute: 1 });
    const [limited, other] = [await addSchedule({ keyId: key.id, overlap: "allow" }), await addSchedule()];
    await api.runTrigger({ params: limited });
    const due = new Date(0);
    await db.trigger.update({ where: { id: limited.id }, data: { nextRunAt: due } });
    await comeDue(other);
    // On a very slow machine the minute may be over, so the run has either been made or is still owed.
    const { nextRuns, lastRun } = await api.getTrigger({ params: limited });
    expect([nextRuns[0], lastRun.scheduledFor]).toContain(due.toISOString());
    expect(lastRun.skipped).toBeNull();
    await api.deleteTrigger({ params: limited });
  });

  test("has no next run while it is off, and new ones when its time is changed", async () => {
    const schedule = await addSchedule();
    expect(await change(schedule, { enabled: false })).toMatchObject({ nextRuns: [], message: "Tick" });
    expect(await change(schedule, { enabled: true, timeZone: "Asia/Tokyo" })).toMatchObject({
      nextRuns: Array(5).fill(expect.stringContaining("02-28T15:00")),
    });
    expect((await refusal(change(schedule, { template: "Hi" }))).fields).toEqual(["template"]);
    expect((await refusal(api.rotateTrigger({ params: schedule }))).status).toBe(409);
  });
});

describe("a webhook", () => {
  test("makes one task for an event that comes many times at once, and one for each trigger", async () => {
    const hook = await addHook();
    const twin = await addHook({ keyId: hook.keyId });
    const headers = { "x-github-delivery": "event-1" };
    const replies = await Promise.all([hook, hook, hook, twin].map((each) => post(each, "Hello", headers)));
    expect(replies.map(({ status }) => status)).toEqual([202, 202, 202, 202]);
    expect(new Set(replies.map(({ taskId }) => taskId)).size).toBe(2);
    expect(await runsOf(hook)).toMatchObject([{ cause: "webhook", taskId: replies[0].taskId }]);
  });

  test("loses no event to a budget that is raised before the sender tries again", async () => {
    const hook = await addHook({ budgetMicroUsd: 0 }, await newAgent({ priceMicroUsd: { perTask: 10 } }));
    const send = () => post(hook, "Hello", { "webhook-id": "event-1" });
    expect(await send()).toMatchObject({
      status: 402,
      error: { message: expect.stringContaining("budget") },
    });
    await api.updateKey({ params: { id: hook.keyId }, body: { budgetMicroUsd: 10 } });
    await reaches(await send(), "completed");
  });

  test("checks a Standard Webhooks signature and its time", async () => {
    const secret = `whsec_${randomBytes(24).toString("base64")}`;
    const hook = await addHook({ signature: "standard-webhooks", secret: ` ${secret}\n` });
    const signed = (at) => ({
      "webhook-id": "event-1",
      "webhook-timestamp": String(Math.floor(at / 1000)),
      "webhook-signature": new Webhook(secret).sign("event-1", new Date(at), "Hello"),
    });
    expect((await post(hook)).status).toBe(401);
    expect((await post(hook, "Changed", signed(Date.now()))).status).toBe(401);
    expect((await post(hook, "Hello", signed(0))).error.message).toContain("too old");
    expect((await post(hook, "Hello", signed(Date.now()))).status).toBe(202);
    expect((await runsOf(hook)).map(({ skipped }) => skipped)).toEqual([null, ...Array(3).fill("signature")]);
  });

  test("checks GitHub's signature, keeps its secret through an edit, and warns before it drops it", async () => {
    const hook = await addHook({ signature: "GitHub", secret: "shared", budgetMicroUsd: 1 });
    await change(hook, { name: "Pushes", signature: "github" });
    const signed = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", "shared").update("Hello").digest("hex")}`,
    };
    expect((await post(hook, "Changed", signed)).status).toBe(401);
    expect(await post(hook, "Hello", { ...signed, "x-github-event": "ping" })).toEqual({ status: 200 });
    expect((await post(hook, "Hello", signed)).status).toBe(202);
    expect((await change(hook, { signature: null })).warnings).toEqual([
      expect.stringContaining("loses its signing secret"),
    ]);
    expect((await post(hook)).status).toBe(202);
  });

  test("stops at its old URL, while it is off, and once it is deleted", async () => {
    const first = await addHook();
    const hook = await api.rotateTrigger({ params: first });
    expect([(await post(first)).status, (await post(hook)).status]).toEqual([404, 202]);
    expect((await fetch(hook.url)).status).toBe(405);
    await change(hook, { enabled: false });
    expect((await post(hook)).status).toBe(409);
    expect(await taskOf(await api.runTrigger({ params: hook, body: { sample: "Try" } }))).toMatchObject({
      preview: "Try",
      via: "webhook",
    });
    await api.deleteTrigger({ params: hook });
    expect((await post(hook)).status).toBe(404);

    const { items } = await api.listAudit({ query: { targetId: hook.id } });
    expect(items.map(({ action }) => action).join()).toBe(
      "trigger.delete,trigger.run,trigger.update,trigger.rotate,trigger.create",
    );
    expect(JSON.stringify(items)).not.toContain("berth_hook_");
  });

  test("keeps nothing of a body that it refuses, and no run of a task that is erased", async () => {
    const hook = await addHook();
    expect((await post(hook, "Zanzibar", { "content-type": "application/json" })).status).toBe(400);
    expect((await post(hook, "Zanzibar", { "content-type": "image/zanzibar" })).status).toBe(415);
    const accepted = await post(hook);
    await reaches(accepted, "completed");
    await api.eraseTask({ params: { id: accepted.taskId } });
    const rows = await db.triggerRun.findMany({ where: { triggerId: hook.id }, orderBy: { id: "asc" } });
    expect(rows.map(({ skipped }) => skipped)).toEqual(["unreadable", "not-taken"]);
    expect(JSON.stringify(rows)).not.toMatch(/zanzibar/i);
  });

  test("is warned of when its key has no budget, and then not made if that is asked", async () => {
    const empty = await newAgent();
    const body = { name: "Open", kind: "webhook" } as const;
    const refused = await refusal(api.createTrigger({ params: empty, body, onWarning: "refuse" }));
    expect(refused.message).toContain("The key Open has an inbound webhook and no budget");
    expect((await api.listAgentKeys({ params: empty })).items).toEqual([]);
    expect((await addHook({ budgetMicroUsd: 1 })).warnings).toBeUndefined();
    const customer = await api.createCustomer({ body: { name: "Acme", budget: monthly(1) } });
    expect((await addHook({ customerId: customer.id })).warnings).toBeUndefined();
    expect((await addSchedule()).warnings).toBeUndefined();
  });
});

test("a result is posted once, whole and signed", async () => {
  const receiver = await startReceiver();
  const hook = await addHook({ resultUrl: receiver.url });
  const { taskId } = await post(hook);
  const { body, headers } = await eventually(() => receiver.requests[0] ?? null);
  expect(new Webhook(hook.webhookSecret).verify(body, headers)).toMatchObject({
    task: {
      id: taskId,
      status: { state: "TASK_STATE_COMPLETED" },
      artifacts: [{ parts: [{ text: "Hello" }] }],
    },
  });
  await eventually(async () => (await db.pushConfig.findFirst({ where: { taskId } })).dueAt === null);
  expect((await api.listDeliveries({ query: { taskId } })).items).toMatchObject([{ state: "delivered" }]);
});

test("an issued key is revoked with the last trigger on it, and a chosen key is not", async () => {
  const statusOf = async ({ keyId }) => (await api.getKey({ params: { id: keyId } })).status;
  const first = await addHook();
  const second = await addHook({ keyId: first.keyId });
  await api.deleteTrigger({ params: first });
  expect(await statusOf(first)).toBe("active");
  const moved = await change(second, { keyId: (await owner.issueKey(agent.id)).id });
  await api.deleteTrigger({ params: moved });
  expect([await statusOf(first), await statusOf(moved)]).toEqual(["revoked", "active"]);
});

test("an issued key outlives its trigger once a caller uses it too", async () => {
  const hook = await addHook();
  const key = await api.rotateKey({ params: { id: hook.keyId }, body: { newCardUrl: true } });
  await caller(key).send("Hello");
  await api.deleteTrigger({ params: hook });
  expect((await api.getKey({ params: key })).status).toBe("active");
});

test("a trigger that could not work is refused, by its field", async () => {
  const foreign = await owner.issueKey((await newAgent()).id);
  for (const [field, body] of [
    ["keyId", { keyId: foreign.id }],
    ["budgetMicroUsd", { keyId: (await owner.issueKey(agent.id)).id, budgetMicroUsd: 1 }],
    ["secret", { signature: "github" }],
    ["secret", { signature: "standard-webhooks", secret: "not base64!" }],
    ["signature", { secret: "unused" }],
    ["template", { template: "{{title}}" }],
    ["resultUrl", { resultUrl: "example.test" }],
  ])
    expect((await refusal(addHook(body))).fields).toEqual([field]);
});

test("the manual's commands add a schedule and a webhook, and post to it", async () => {
  const commands = [...readFileSync("docs/triggers.md", "utf8").matchAll(/```sh\n([^]*?)```/g)];
  async function run(index, more = {}) {
    const env = { BERTH_URL: berth.url, BERTH_TOKEN: owner.token, AGENT_ID: agent.id, ...more };
    const { exited, text } = launch("sh", ["-c", commands[index][1]], env);
    await exited;
    return JSON.parse(text.stdout);
  }
  expect((await run(0)).nextRuns).toHaveLength(5);
  const task = await taskOf(await run(2, { HOOK_URL: (await run(1)).url }));
  expect(textOf(task.history[0].parts)).toBe("Triage this issue: The crane is stuck");
});
