/** Sleep, `once` and metered calls, in the engine. */
import { expect, test } from "vitest";
import { TaskChange } from "@/server/tasks/change";
import { TurnOver } from "@/server/tasks/meter";
import { receiptOf } from "@/server/tasks/view";
import { openTestCore } from "@/test/support/berth";
import { never, priced, seedCaller, skipWaits, usage } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const engines = useEngines(core);

const call = { model: "small", inputTokens: 10, maxOutputTokens: 50 };
const used = { usage, outputBytes: 0 };
const sleep = () => ({ type: "sleep", until: new Date(Date.now() + 30 * 86_400_000).toISOString() }) as const;

async function begin(spec = {}, settings = {}) {
  const engine = engines.start(settings);
  const caller = await seedCaller(core, { ...priced, onCrash: "resume", ...spec });
  const task = await caller.send(engine);
  return { engine, caller, task, step: await engine.puppet.next(task) };
}

async function crashAndGoOn(engine, task) {
  const next = await engines.crash(engine);
  await skipWaits(core);
  return { engine: next, step: await next.puppet.next(task) };
}

test("a sleeping task takes no slot and no place in its key's queue, and outlasts its replica", async () => {
  const { engine, caller, task, step } = await begin(
    {},
    { BERTH_WORKER_TURNS: 1, BERTH_MAX_QUEUED_TASKS: 1 },
  );
  await step.emit(sleep());
  const other = await caller.send(engine, "Another");
  await (await engine.puppet.next(other)).end();
  await caller.reach(engine, other, "completed");

  const { engine: next, step: woken } = await crashAndGoOn(engine, task);
  expect(woken.input).toMatchObject({ turn: 1, step: 2, messages: [] });
  await woken.end();
  expect((await caller.reach(next, task, "completed")).recovery).toBeNull();
});

test("a sleep is no time that the turn ran", async () => {
  const { engine, caller, task, step } = await begin();
  const { until } = sleep();
  await step.emit({ type: "sleep", until });
  const asleep = await caller.get(engine, task);
  const woken = new TaskChange(asleep, until);
  woken.add({ type: "claimed", version: 1 }, { type: "queued" });
  expect(woken.task.ranMs).toBe(asleep.ranMs);
});

test("a message that came before a sleep began wakes it at once", async () => {
  const { engine, caller, task, step } = await begin();
  await caller.send(engine, "More", { taskId: task.origin.id });
  await step.emit(sleep());
  expect((await engine.puppet.next(task)).input.messages).toMatchObject([{ parts: [{ text: "More" }] }]);
});

test("a turn that finishes a once between crashes never runs out of attempts", async () => {
  const { caller, task, ...first } = await begin();
  let { engine, step } = first;
  for (const name of ["a", "b", "c"]) {
    await step.emit({ type: "note", note: { kind: "once", name }, durable: true });
    ({ engine, step } = await crashAndGoOn(engine, task));
  }
  expect(step.input.transcript.filter(({ kind }) => kind === "once")).toHaveLength(3);
  await step.end();
  await caller.reach(engine, task, "completed");
});

test("after a crash a finished call stays paid for with its reply, and one that was under way is free", async () => {
  const { caller, task, ...first } = await begin();
  const note = { kind: "model-reply", name: "a", value: { error: "" } } as const;
  await (
    await first.step.input.meter.begin(call)
  )({ ...used, note });
  await first.step.input.meter.begin(call);

  const { engine, step } = await crashAndGoOn(first.engine, task);
  expect(step.input.transcript).toContainEqual(note);
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 50, heldMicroUsd: 100 });
  await step.end();
  expect(receiptOf(await caller.reach(engine, task, "completed")).costMicroUsd).toBe(150);
});

test("any replica meters a turn's calls, and only while the turn lasts", async () => {
  const { engine, caller, task, step } = await begin();
  const meter = engines.start({ worker: false }).meter(await caller.get(engine, task), caller.agent, never);
  const [endFirst, endSecond] = await Promise.all([meter.begin(call), meter.begin(call)]);
  expect((await caller.balance()).heldMicroUsd).toBe(320);
  await endFirst(used);
  await step.end();

  expect(receiptOf(await caller.reach(engine, task, "completed")).costMicroUsd).toBe(150);
  await expect(endSecond(used)).rejects.toThrow(TurnOver);
  await expect(meter.begin(call)).rejects.toThrow(TurnOver);
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 150, heldMicroUsd: 0 });
});
