/** A turn goes on elsewhere: after a drain always, and after a crash where its agent asks for that. */
import { expect, test } from "vitest";
import { appendChunk, textOf } from "@/lib/content";
import { findFamily } from "@/server/tasks/reports/summaries";
import { artifactsOf, berthMetadataOf, receiptOf, updateOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { expireLeases, never, priced, reserve, seedCaller, skipWaits, usage } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const engines = useEngines(core);

const text = (text) => ({ type: "text", text });
const memo = (name, more = {}) => ({ type: "note", note: { kind: "memo", name, value: 1 }, ...more });
const texts = (holders) => holders.map(({ parts }) => textOf(parts));
const recoveries = () => core.db.recovery.findMany({ orderBy: { id: "asc" } });

async function crashAndGoOn(engine) {
  const successor = await engines.crash(engine);
  await skipWaits(core);
  return successor;
}

/** What a subscriber has who applies every update as A2A says. */
async function followed(engine, task) {
  const artifacts = new Map();
  for await (const logged of engine.follow(task, never)) {
    const { artifact, append } = updateOf(logged) ?? {};
    if (artifact)
      artifacts.set(
        artifact.artifactId,
        append ? appendChunk(artifacts.get(artifact.artifactId), artifact) : artifact,
      );
  }
  return texts([...artifacts.values()]);
}

test("a draining replica starts no new step, and another goes on with the same turn, however often", async () => {
  const { caller, task, ...first } = await engines.begin();
  let { engine, step } = first;
  for (let number = 2; number <= 5; number++) {
    const drained = engine.drain();
    await step.end(reserve, usage, { type: "continue" });
    await drained;
    expect(engine.puppet.waiting).toEqual([]);
    expect(await findFamily(core.db, task.origin.id)).toMatchObject([
      { state: "working", waiting: { reason: "worker" } },
    ]);
    engine = engines.start();
    step = await engine.puppet.next(task);
    expect(step.input).toMatchObject({ turn: 1, step: number, messages: [] });
  }
  await step.end();
  expect(berthMetadataOf(await caller.reach(engine, task, "completed"))).toEqual({
    receipt: expect.objectContaining({ costMicroUsd: 300 }),
  });
  expect(await recoveries()).toEqual([]);
});

test("a turn that fails after a hand-over is refunded whole", async () => {
  const { engine, caller, task, step } = await engines.begin();
  await Promise.all([engine.drain(), step.end(reserve, usage, { type: "continue" })]);
  const next = engines.start();
  await (await next.puppet.next(task)).fail(new Error("The provider is down"));
  expect(receiptOf(await caller.reach(next, task, "failed")).costMicroUsd).toBe(0);
});

test("a task that waits for another worker takes messages and a cancel", async () => {
  const { engine, caller, task, step } = await engines.begin();
  await Promise.all([engine.drain(), step.emit({ type: "checkpoint" })]);
  await caller.send(engine, "More", { taskId: task.origin.id });
  const next = engines.start();
  const again = await next.puppet.next(task);
  expect(texts(again.input.messages)).toEqual(["Hello", "More"]);

  await Promise.all([next.drain(), again.emit({ type: "checkpoint" })]);
  expect((await caller.cancel(next, task)).status.state).toBe("canceled");
  expect(await core.db.task.count({ where: { dueAt: { not: null } } })).toBe(0);
});

test("a step that waits for a child under a call id is handed over at once, and finds the same child", async () => {
  const { engine, caller, task, step } = await engines.begin();
  const agentId = await caller.newAgent();
  step.call(agentId, { callId: "call-1" }).catch(step.fail);
  const child = await engine.puppet.next();
  const drained = engine.drain();

  const next = engines.start();
  const again = await next.puppet.next(task);
  const result = again.call(agentId, { callId: "call-1" });
  await child.end(text("Done"));
  expect(await result).toMatchObject({ taskId: child.input.taskId, state: "completed" });
  await Promise.all([again.end(), drained]);
  expect(receiptOf(await caller.reach(next, task, "completed")).costMicroUsd).toBe(200);
});

test("work that lives elsewhere is handed over when the drain runs out, which is no attempt", async () => {
  const { engine, task, step } = await engines.begin({}, { BERTH_DRAIN_SECONDS: 1 });
  await step.emit(memo("upstream", { reattachable: true }));
  await engine.drain();
  expect((await engines.start().puppet.next(task)).input).toMatchObject({ turn: 1, messages: [] });
  expect(await recoveries()).toEqual([]);
});

test("a resumed turn keeps its paid steps, and the interrupted one is free and replaced for everyone", async () => {
  const { engine, caller, task, step } = await engines.begin({ onCrash: "resume" });
  const shared = (text, append?) => ({
    type: "artifact",
    artifact: { artifactId: "log", parts: [{ text }] },
    append,
  });
  await step.end(reserve, shared("One."), usage, { type: "continue" });
  const interrupted = await engine.puppet.next(task);
  await interrupted.emit(
    reserve,
    memo("thought"),
    shared(" Tw", true),
    text("Half an"),
    memo("sent", { durable: true }),
  );

  const next = await crashAndGoOn(engine);
  const again = await next.puppet.next(task);
  expect(again.input).toMatchObject({ turn: 1, step: 2 });
  expect(again.input.transcript.slice(1)).toMatchObject([
    { artifact: { parts: [{ text: "One." }] } },
    { name: "sent" },
  ]);
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 50, heldMicroUsd: 100 });
  await again.end(reserve, shared(" Two.", true), text("The answer"), usage);

  const done = await caller.reach(next, task, "completed");
  expect(texts(artifactsOf(done))).toEqual(["One. Two.", "The answer"]);
  expect(await followed(next, task)).toEqual(["One. Two.", "The answer"]);
  expect(berthMetadataOf(done)).toMatchObject({
    receipt: { costMicroUsd: 200 },
    recovery: { decision: "resumed", mayBeIncomplete: false },
  });
});

test("the time for which Berth was down does not count as time that a turn ran", async () => {
  const { engine, caller, task } = await engines.begin({ onCrash: "resume" });
  const anHourAgo = new Date(Date.now() - 3_600_000 - 1000);
  await core.db.taskEvent.updateMany({ where: { taskId: task.origin.id }, data: { at: anHourAgo } });
  const successor = await crashAndGoOn(engine);
  await (await successor.puppet.next(task)).end(text("Done"));
  expect((await caller.reach(successor, task, "completed")).ranMs).toBeLessThan(3_600_000);
});

test("a first step that is resumed gets its messages again", async () => {
  const { engine, task } = await engines.begin({ onCrash: "resume" });
  const next = await crashAndGoOn(engine);
  expect(texts((await next.puppet.next(task)).input.messages)).toEqual(["Hello"]);
});

test("a worker that wakes after its turn was resumed elsewhere writes nothing", async () => {
  const { engine, caller, task, step } = await engines.begin(
    { onCrash: "resume" },
    { BERTH_LEASE_SECONDS: 3600 },
  );
  let wake;
  const frozen = new Promise((resolve) => (wake = resolve));
  engine.network.around = (run) => frozen.then(run);
  const stale = step.end(text("Stale"));
  await expireLeases(core);
  const next = engines.start();
  await eventually(async () => (await recoveries()).length === 1);
  await skipWaits(core);
  const again = await next.puppet.next(task);

  wake();
  await stale;
  await again.end(text("Fresh"));
  expect(texts(artifactsOf(await caller.reach(next, task, "completed")))).toEqual(["Fresh"]);
});

test("a resumed step does not run a child again, be it finished or still at work", async () => {
  const { engine, caller, task, step } = await engines.begin({ onCrash: "resume" });
  const agentId = await caller.newAgent();
  const first = step.call(agentId, { callId: "first" });
  await (await engine.puppet.next()).end(text("First"));
  const { taskId } = await first;
  step.call(agentId, { callId: "second" }).catch(() => {});
  const second = await engine.puppet.next();
  await second.end({ type: "await-approval", call: { callId: "c", tool: "t", input: {} } });
  await eventually(() => engine.runningTurns() === 0);

  const next = await crashAndGoOn(engine);
  const again = await next.puppet.next(task);
  expect(await again.call(agentId, { callId: "first" })).toMatchObject({
    taskId,
    artifacts: [{ parts: [{ text: "First" }] }],
  });
  const result = again.call(agentId, { callId: "second" });
  await next.decideApproval(task.origin.workspaceId, second.input.taskId, {
    callId: "c",
    approved: true,
    by: "o",
  });
  await (await next.puppet.next()).end();
  expect(await result).toMatchObject({ taskId: second.input.taskId, state: "completed" });
  await again.end();
  expect(receiptOf(await caller.reach(next, task, "completed")).costMicroUsd).toBe(300);
});

test.each([
  ["resumed", { onCrash: "resume" }, []],
  ["reattached", {}, [memo("upstream", { reattachable: true })]],
])(
  "a turn is %s with a growing wait, and fails for free at the third loss in a row",
  async (decision, spec, notes) => {
    const { caller, task, ...first } = await engines.begin(spec);
    let { engine, step } = first;
    await step.emit(...notes);
    const waits = [];
    async function loseWorker() {
      engine = await engines.crash(engine, { BERTH_WORKER_TURNS: 0 });
      const [{ waiting }] = await findFamily(core.db, task.origin.id);
      const { seq } = await caller.get(engine, task);
      const [{ at, event }] = await engine.readLog(task.origin.id, seq - 1, 1);
      waits.push(Date.parse(event.notBefore) - Date.parse(at));
      expect(waiting).not.toBeNull();
      await Promise.all([engine.close(), skipWaits(core)]);
      engine = engines.start();
      step = await engine.puppet.next(task);
    }
    await loseWorker();
    // A finished step starts the count again.
    await step.end(reserve, usage, { type: "continue" });
    await engine.puppet.next(task);
    await loseWorker();
    await loseWorker();
    engine = await engines.crash(engine);

    const failed = await caller.reach(engine, task, "failed");
    expect(textOf(failed.status.message.parts)).toMatch(/lost its worker 3 times/);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 0, heldMicroUsd: 0 });
    expect(waits).toEqual([2000, 2000, 4000]);
    expect((await recoveries()).map((row) => [row.decision, row.attempt])).toEqual([
      [decision, 1],
      [decision, 1],
      [decision, 2],
      ["failed", 3],
    ]);
  },
);

test("a task is not claimed before its time, and says so", async () => {
  const engine = engines.start({ worker: false });
  const caller = await seedCaller(core);
  const [later, now] = [await caller.send(engine), await caller.send(engine)];
  const dueAt = new Date(Date.now() + 3_600_000);
  await core.db.task.update({ where: { id: later.origin.id }, data: { dueAt } });
  engine.startWorker();
  await (await engine.puppet.next(now)).end();
  expect(engine.puppet.waiting).toEqual([]);
  expect(await findFamily(core.db, later.origin.id)).toMatchObject([
    { waiting: { reason: "back-off", until: dueAt.toISOString() } },
  ]);
});

test("a lost turn that cannot be written stops the recovery of no other", async () => {
  const engine = engines.start();
  const caller = await seedCaller(core, priced);
  const tasks = [await caller.send(engine), await caller.send(engine), await caller.send(engine)];
  await engine.crash();
  await expireLeases(core);
  const [unwritable, unreadable, sound] = tasks.map(({ origin }) => origin.id);
  await core.db.$executeRawUnsafe(
    `ALTER TABLE recoveries ADD CONSTRAINT broken CHECK (task_id <> '${unwritable}')`,
  );
  await core.db.taskEvent.updateMany({ where: { taskId: unreadable, seq: 2 }, data: { body: "{" } });

  const next = engines.start({ BERTH_LOG_LEVEL: "silent", BERTH_LEASE_SECONDS: 1 });
  await caller.reach(next, tasks[2], "failed");
  expect(await recoveries()).toMatchObject([{ taskId: sound }]);
  await core.db.$executeRaw`ALTER TABLE recoveries DROP CONSTRAINT broken`;
  await caller.reach(next, tasks[0], "failed");
});
