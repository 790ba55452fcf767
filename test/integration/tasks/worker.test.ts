import { expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { artifactsOf, berthMetadataOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import {
  connectionLost,
  expireLeases,
  priced,
  reserve,
  seedCaller,
  skipWaits,
  usage,
} from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const engines = useEngines(core);

async function setUp(settings = {}) {
  const engine = engines.start(settings);
  return { engine, puppet: engine.puppet, caller: await seedCaller(core, priced) };
}

const reasonOf = (task) => textOf(task.status.message.parts);

test("a full queue refuses a new task, but still answers a retry", async () => {
  const { engine, caller } = await setUp({ worker: false, BERTH_MAX_QUEUED_TASKS: 1 });
  const first = caller.request("First");
  await engine.send(first);
  await expect(caller.send(engine)).rejects.toThrow(/BERTH_MAX_QUEUED_TASKS/);
  expect(await engine.send(first)).toMatchObject({ replayed: true });
});

test("a task's messages cannot grow without bound", async () => {
  const { engine, caller } = await setUp({ worker: false, BERTH_MAX_INPUT_BYTES: 1000 });
  const task = await caller.send(engine, "a".repeat(600));
  await expect(caller.send(engine, "b".repeat(600), { taskId: task.origin.id })).rejects.toThrow(
    /BERTH_MAX_INPUT_BYTES/,
  );
});

test.each([
  ["BERTH_MAX_RUN_SECONDS", 0.2, []],
  ["BERTH_MAX_OUTPUT_BYTES", 10, [{ type: "text", text: "More than ten bytes" }]],
  ["BERTH_MAX_STEPS", 1, [{ type: "continue" }]],
])("%s fails the task, and says so", async (name, value, events) => {
  const { engine, puppet, caller } = await setUp({ [name]: value });
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  if (events.length > 0) await step.end(...events);
  expect(reasonOf(await caller.reach(engine, task, "failed"))).toContain(name);
  expect(step.signal.aborted).toBe(true);
});

const endless = (event) => ({
  admit() {},
  async abandon() {},
  async *step() {
    for (;;) yield event;
  },
});

test.each([
  ["notes", { type: "note", note: { kind: "memo", name: "n", value: 1 } }],
  ["artifacts", { type: "artifact", artifact: { parts: [{ text: "x" }] } }],
  ["progress reports", { type: "progress", parts: [{ text: "x" }] }],
])("a runtime that yields %s without end is stopped at the limit on output", async (_, event) => {
  const limit = 200_000;
  const { engine, caller } = await setUp({ runtime: endless(event), BERTH_MAX_OUTPUT_BYTES: limit });
  const task = await caller.send(engine);
  expect(reasonOf(await caller.reach(engine, task, "failed"))).toContain("BERTH_MAX_OUTPUT_BYTES");
  const rows = await core.db.taskEvent.findMany();
  expect(rows.map(({ body }) => body).join("").length).toBeLessThan(2 * limit);
});

test("a runtime that yields nothing but empty text does not keep its time limit from firing", async () => {
  const runtime = endless({ type: "text", text: "" });
  const { engine, caller } = await setUp({ runtime, BERTH_MAX_RUN_SECONDS: 0.1 });
  const task = await caller.send(engine);
  expect(reasonOf(await caller.reach(engine, task, "failed"))).toContain("BERTH_MAX_RUN_SECONDS");
});

test("the limit on steps is for a turn", async () => {
  const { engine, puppet, caller } = await setUp({ BERTH_MAX_STEPS: 1 });
  const task = await caller.send(engine);
  await (await puppet.next(task)).end({ type: "ask", question: [{ text: "Which?" }] });
  await caller.send(engine, "That", { taskId: task.origin.id });
  await (await puppet.next(task)).end({ type: "continue" });
  expect(reasonOf(await caller.reach(engine, task, "failed"))).toMatch(/^The turn took 1 steps/);
});

test("heartbeats keep a quiet turn alive for many leases", async () => {
  const { engine, puppet, caller } = await setUp({ BERTH_LEASE_SECONDS: 2 });
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  const leaseEnd = async () =>
    (await core.db.task.findUnique({ where: { id: task.origin.id } })).leaseUntil.getTime();
  const first = await leaseEnd();
  await eventually(async () => (await leaseEnd()) > first + 2500);
  await step.end();
  expect((await caller.reach(engine, task, "completed")).recovery).toBeNull();
});

test("a worker whose lease has run out writes nothing, even before anyone recovers the task", async () => {
  const { engine, puppet, caller } = await setUp({ BERTH_LEASE_SECONDS: 3600 });
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  const { seq } = await caller.get(engine, task);
  await expireLeases(core);
  await step.end({ type: "text", text: "Stale" });
  await eventually(() => engine.runningTurns() === 0);
  expect((await caller.get(engine, task)).seq).toBe(seq);
});

test("a write whose answer is lost with the connection is not made twice", async () => {
  const { engine, puppet, caller } = await setUp();
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  let losses = 0;
  engine.network.around = async (run, values) => {
    const result = await run();
    if (!values.includes("Once") || losses++ > 0) return result;
    await caller.send(engine, "Meanwhile", { taskId: task.origin.id });
    throw connectionLost();
  };
  await step.end(reserve, { type: "text", text: "Once" }, usage, { type: "continue" });
  await (await puppet.next(task)).end();

  const done = await caller.reach(engine, task, "completed");
  expect(artifactsOf(done)).toMatchObject([{ parts: [{ text: "Once" }] }]);
  expect(await caller.ledger(task)).toEqual([
    ["task:1:1", 50],
    ["task:1:2", 0],
    ["task", 100],
  ]);
});

test("work that lives elsewhere is run again after a crash, to find it", async () => {
  const first = await setUp();
  const task = await first.caller.send(first.engine);
  const note = { kind: "memo", name: "upstream", value: "u1" };
  await (await first.puppet.next(task)).emit({ type: "note", note, reattachable: true });
  const engine = await engines.crash(first.engine);
  await skipWaits(core);

  const step = await engine.puppet.next(task);
  expect(step.input.transcript.at(-1)).toEqual(note);
  expect(step.input.messages).toEqual([]);
  await step.end();
  expect(berthMetadataOf(await first.caller.reach(engine, task, "completed"))).toMatchObject({
    recovery: { decision: "reattached", mayBeIncomplete: false },
    receipt: { costMicroUsd: 100 },
  });
});

test("a drain claims nothing new, lets a turn finish, and recovers one that outlasts the grace period", async () => {
  const { engine, puppet, caller } = await setUp({ BERTH_DRAIN_SECONDS: 2 });
  const [quick, slow] = [await caller.send(engine), await caller.send(engine)];
  const step = await puppet.next(quick);
  await (await puppet.next(slow)).emit(reserve);

  const drained = engine.drain();
  const late = await caller.send(engine);
  await step.end();
  await drained;

  const states = await Promise.all(
    [quick, slow, late].map(async (task) => (await caller.get(engine, task)).status.state),
  );
  expect(states).toEqual(["completed", "failed", "submitted"]);
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 100, heldMicroUsd: 100 });
});

test("a paused task fails in time, an ended one is deleted in time, and the ledger stays", async () => {
  const second = 1 / 86_400;
  const { engine, puppet, caller } = await setUp({ BERTH_PAUSE_DAYS: 0.2 * second });
  const task = await caller.send(engine);
  await (await puppet.next(task)).end(reserve, usage, { type: "ask", question: [{ text: "Which?" }] });
  expect(reasonOf(await caller.reach(engine, task, "failed"))).toContain("BERTH_PAUSE_DAYS");
  await eventually(() => puppet.abandoned.length === 1);

  await setUp({ BERTH_RETENTION_DAYS: 0.2 * second });
  await eventually(() => expect(caller.get(engine, task)).rejects.toMatchObject({ code: "task-not-found" }));
  expect(await engine.list({ keyId: caller.keyId, limit: 1 })).toMatchObject({ total: 0 });
  expect(await caller.ledger(task)).toEqual([["task:1:1", 50]]);
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 50, heldMicroUsd: 0 });
});
