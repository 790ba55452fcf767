/** Random sends, retries, cancels and crashes, against a few lines that say what should come of them. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { receiptOf } from "@/server/tasks/view";
import { openTestCore } from "@/test/support/berth";
import {
  connectionLost,
  expireLeases,
  priced,
  reserve,
  seedCaller,
  startEngine,
  usage,
} from "@/test/support/engine";

const core = await openTestCore();
const [budget, price, hold, stepCost, inputCost] = [700, 100, 110, 50, 10];

const isOpen = (task) => ["working", "input-required"].includes(task.state);
const heldBy = (task) => (isOpen(task) ? price : 0) + (task.reserved ? hold : 0);
const sum = (tasks, amountOf) => tasks.reduce((total, task) => total + amountOf(task), 0);
const room = (tasks) => budget - sum(tasks, (task) => task.spent + heldBy(task));

const model = {
  newTurn: (task) =>
    Object.assign(task, { state: "working", unread: false, reserved: false, turnSpent: 0, starting: true }),
  end: (task, state, charge = 0) =>
    Object.assign(task, { state, reserved: false, spent: task.spent + charge }),
  endStep(task, type) {
    const cost = task.reserved ? stepCost : 0;
    Object.assign(task, { reserved: false, spent: task.spent + cost, turnSpent: task.turnSpent + cost });
    if (type === "ask") return task.unread ? model.newTurn(task) : model.end(task, "input-required");
    if (type === "complete" && !task.unread) return model.end(task, "completed", price);
    Object.assign(task, { unread: false, starting: true });
  },
  crash(task) {
    model.end(task, "failed", -task.turnSpent);
    if (task.unread) model.newTurn(task);
  },
};

const outcome = (type) => ({ type, question: [{ text: "Which?" }] });

async function crash(world, survivor?) {
  await world.engine.crash();
  await expireLeases(core);
  for (const task of world.tasks) if (task.state === "working" && task !== survivor) model.crash(task);
  world.engine = startEngine(core);
}

/** Each makes a move on the real engine and in the model. One that does not apply to the task does nothing. */
const moves = {
  async send({ engine, caller, tasks }) {
    const request = caller.request("Hello");
    const task = { request, real: (await engine.send(request)).task, spent: 0, state: "rejected" };
    tasks.push(room(tasks) >= price ? model.newTurn(task) : task);
  },
  async retry({ engine }, task) {
    if (task.state === "rejected") return;
    expect(await engine.send(task.request)).toMatchObject({
      replayed: true,
      task: { origin: task.real.origin },
    });
  },
  async followUp({ engine, caller }, task) {
    const request = caller.request("More", { taskId: task.real.origin.id });
    if (!isOpen(task)) return expect(engine.send(request)).rejects.toMatchObject({ code: "task-ended" });
    await engine.send(request);
    task.request = request;
    if (task.state === "working") task.unread = true;
    else model.newTurn(task);
  },
  async cancel({ engine, caller }, task) {
    const canceling = caller.cancel(engine, task.real);
    if (!isOpen(task) && task.state !== "canceled")
      return expect(canceling).rejects.toMatchObject({ code: "task-not-cancelable" });
    await canceling;
    model.end(task, "canceled", task.reserved ? inputCost : 0);
  },
  async reserve({ tasks }, task) {
    if (task.state !== "working" || task.reserved) return;
    await task.step.emit(reserve);
    if (room(tasks) >= hold) task.reserved = true;
    else model.end(task, "rejected");
  },
  async endStep(_world, task, type) {
    if (task.state !== "working") return;
    await task.step.end(usage, outcome(type));
    model.endStep(task, type);
  },
  async fail(_world, task) {
    if (task.state !== "working") return;
    await task.step.fail(new Error("The provider is down"));
    model.end(task, "failed", -task.turnSpent);
  },
  crash: (world) => crash(world),
  async crashBeforeFinish(world, task, type) {
    if (task.state !== "working" || type === "continue" || (type === "complete" && task.unread)) return;
    world.engine.link.around = (run, values) =>
      values.includes('"new_state":true') ? Promise.reject(connectionLost()) : run();
    await task.step.end(usage, outcome(type));
    model.endStep(task, type);
    await crash(world, task);
  },
};

async function agree({ engine, caller, tasks }) {
  for (const task of tasks) {
    if (task.starting) Object.assign(task, { starting: false, step: await engine.puppet.next(task.real) });
    expect(receiptOf(await caller.reach(engine, task.real, task.state)).costMicroUsd).toBe(task.spent);
  }
  expect(engine.puppet.waiting).toEqual([]);
  expect(await caller.balance()).toMatchObject({
    spentMicroUsd: sum(tasks, ({ spent }) => spent),
    heldMicroUsd: sum(tasks, heldBy),
  });
}

const weights = {
  send: 3,
  retry: 1,
  followUp: 3,
  cancel: 1,
  reserve: 5,
  endStep: 5,
  fail: 1,
  crash: 1,
  crashBeforeFinish: 2,
};
const move = fc.tuple(
  fc.oneof(...Object.entries(weights).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) }))),
  fc.nat(2),
  fc.constantFrom("continue", "ask", "complete"),
);

test("the engine and the ledger agree with the model after every move", () =>
  fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 15, maxLength: 40 }), async (script) => {
      const world = {
        engine: startEngine(core),
        caller: await seedCaller(core, { ...priced, budget }),
        tasks: [],
      };
      try {
        for (const [name, back, type] of [["send", 0], ...script]) {
          await moves[name](world, world.tasks.at(-1 - back) ?? world.tasks[0], type);
          await agree(world);
        }
        expect(await checkBooks(core.db)).toEqual([]);
      } finally {
        await world.engine.close();
        await core.db.workspace.deleteMany();
      }
    }),
    { seed: 20_261_225, numRuns: 20, endOnFailure: true },
  ));
