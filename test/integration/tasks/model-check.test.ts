/**
 * Random sends, retries, cancels, sleeps, crashes, deploys, moves between customers and turns of the month. Nothing here
 * predicts what the engine does: it notes what callers sent and what the agent did, and after every move holds the
 * stored tasks against the promises.
 */
import fc from "fast-check";
import { expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { addMonths } from "@/lib/days";
import { isEnded } from "@/lib/task-state";
import { heldBy } from "@/server/billing/account";
import { findCurrentBalances } from "@/server/billing/budgets";
import { checkBooks } from "@/server/tasks/check-books";
import { Unpaid } from "@/server/tasks/runtime";
import { artifactsOf, historyOf, receiptOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { moveKey, seedCustomer } from "@/test/support/customers";
import {
  connectionLost,
  expireLeases,
  priced,
  reserve,
  seedCaller,
  skipWaits,
  startEngine,
  usage,
} from "@/test/support/engine";
import { fullMatrix } from "@/test/support/matrix";
import { monthly, setMonth } from "@/test/support/months";

const core = await openTestCore();
const [price, stepCost, canceledCallCost] = [100, 50, 12];
const monthlyBudget = 450;
const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);

/** `calls` are the model calls that the agent finished, in order, each with how it ended and what it said. */
const newJob = (request, real, customer) => ({
  customer,
  request,
  real,
  sent: [request],
  calls: [],
  metered: [],
  step: undefined,
  began: false,
});

/** The calls up to the last answer or question. The caller has had something for those, so nothing refunds them. */
const delivered = ({ calls }) =>
  calls
    .slice(0, calls.findLastIndex(({ type }) => ["ask", "complete"].includes(type)) + 1)
    .filter(({ lost }) => !lost);

/** A metered call's row has the call's id after the step. */
const isMetered = ([key]) => /:[\da-f-]{36}$/.test(key);

const promises = {
  "each metered call that finished is charged once and keeps its reply, and no other is but for a cancel"(
    job,
    task,
    rows,
  ) {
    const paid = rows.filter((row) => isMetered(row) && row[1] > 0).map(([, amount]) => amount);
    expect(paid.slice(0, job.metered.length)).toEqual(job.metered.map(() => stepCost));
    if (task.status.state !== "canceled") expect(paid).toHaveLength(job.metered.length);
    expect(task.transcript.filter(({ kind }) => kind === "model-reply")).toHaveLength(job.metered.length);
  },
  "a whole answer is paid for, with the price once, and nothing else pays the price"(job, task, rows) {
    const answered = job.calls.some(({ type }) => type === "complete");
    expect(rows.filter(([key]) => key === "task")).toEqual(answered ? [["task", price]] : []);
    expect(receiptOf(task).costMicroUsd).toBeGreaterThanOrEqual(
      delivered(job).length * stepCost + (answered ? price : 0),
    );
  },
  "only finished calls are paid for, and one that the caller canceled"(job, task, rows) {
    const ofCalls = sum(rows, (row) => (row[0] === "task" || isMetered(row) ? 0 : row[1]));
    const canceled = task.status.state === "canceled" ? canceledCallCost : 0;
    expect(ofCalls).toBeLessThanOrEqual(job.calls.length * stepCost + canceled);
    expect(receiptOf(task).costMicroUsd).toBe(sum(rows, ([, amount]) => amount));
  },
  "work that failed before the caller had anything for it is free"(job, task, rows) {
    if (task.status.state !== "failed") return;
    expect(sum(rows, ([key, amount]) => (key === "task" ? 0 : amount))).toBe(
      (delivered(job).length + job.metered.filter(({ kept }) => kept).length) * stepCost,
    );
  },
  "what each finished call said is there once"(job, task) {
    const said = artifactsOf(task).map(({ parts }) => textOf(parts));
    expect(said.filter((text) => text.endsWith("."))).toEqual(job.calls.map(({ text }) => text));
  },
  "a resumed task shows no half answer but its last"(job, task, _rows, { onCrash }) {
    if (onCrash !== "resume") return;
    expect(
      artifactsOf(task)
        .slice(0, -1)
        .filter(({ parts }) => !textOf(parts).endsWith(".")),
    ).toEqual([]);
  },
  "a task fails only through its agent, a crash where it does not resume, or three crashes"(
    job,
    task,
    _rows,
    { onCrash },
  ) {
    if (task.status.state === "failed" && !job.broke)
      expect(job.crashes).toBeGreaterThanOrEqual(onCrash === "resume" ? 3 : 1);
  },
  "every message that was accepted is kept once, and read before the task completes"(job, task) {
    const kept = historyOf(task).filter(({ role }) => role === "ROLE_USER");
    expect(kept.map(({ messageId }) => messageId)).toEqual(job.sent.map(({ message }) => message.messageId));
    if (task.status.state === "completed") expect(task.inbox).toEqual([]);
  },
  "ended is final"(job, task) {
    if (job.ended) expect(task).toEqual(job.ended);
    else if (isEnded(task.status.state)) job.ended = task;
  },
};

/** Whether the step may call its model. */
async function beginCall(job) {
  if (job.began) return true;
  const claim = async () => (await core.db.task.findUnique({ where: { id: job.real.origin.id } })).claimSeq;
  const claimed = await claim();
  await job.step.emit(reserve, { type: "text", text: "Ha" });
  // A step that is refused its hold is closed a moment before it is aborted.
  await new Promise(setImmediate);
  job.began = !job.step.signal.aborted;
  if (job.began) return true;
  job.step = undefined;
  // Or the release of its price would race the next task's hold.
  await eventually(async () => (await claim()) !== claimed, { everyMs: 2 });
  return false;
}

async function endCall(job, type) {
  if (!job.step || !(await beginCall(job))) return;
  const rest = `lf ${job.calls.length}.`;
  const until = new Date(Date.now() + 3_600_000).toISOString();
  await job.step.end({ type: "text", text: rest }, usage, { type, question: [{ text: "Which?" }], until });
  if (["ask", "complete"].includes(type)) for (const call of job.metered) call.kept = !call.lost;
  job.calls.push({ type, text: `Ha${rest}` });
  Object.assign(job, { step: undefined, began: false });
}

async function crash(world) {
  await world.engine.crash();
  await expireLeases(core);
  for (const job of world.jobs) {
    Object.assign(job, { step: undefined, began: false, crashes: (job.crashes ?? 0) + 1 });
    if (world.onCrash === "resume") continue;
    for (const call of job.calls) call.lost ||= !delivered(job).includes(call);
    for (const call of job.metered) call.lost ||= !call.kept;
  }
  world.engine = startEngine(core);
}

const refusedAs = (codes) => (error) => void expect(codes).toContain(error.code);

/** What fits both the key's budget and the customer's. */
const roomOf = (world, customer) => Math.min(world.room, customer?.room ?? Infinity);

/** One that does not apply to the task does nothing. */
const moves = {
  async send({ engine, caller, jobs, customer }, _job, _type, maxCostMicroUsd) {
    const request = caller.request("Hello", { maxCostMicroUsd });
    jobs.push(newJob(request, (await engine.send(request)).task, customer));
  },
  /** It is free, unless the first try ran out of money and there is more by now than when it did. */
  async retry(world, job) {
    const { task, replayed } = await world.engine.send(job.request);
    const first = world.jobs.findLast(({ request }) => request === job.request);
    if (replayed) return expect(task.origin.id).toBe(first.real.origin.id);
    expect(first.ended?.status.state).toBe("rejected");
    expect(textOf(first.ended.status.message.parts)).toMatch(/budget/);
    expect(roomOf(world, world.customer)).toBeGreaterThan(first.roomAtEnd);
    world.jobs.push(newJob(job.request, task, world.customer));
  },
  async followUp({ engine, caller }, job, _type, maxCostMicroUsd) {
    const request = caller.request("More", { taskId: job.real.origin.id, maxCostMicroUsd });
    await engine.send(request).then(() => job.sent.push(request), refusedAs(["task-ended", "forbidden"]));
  },
  async cancel({ engine, caller }, job) {
    await caller.cancel(engine, job.real).catch(refusedAs(["task-not-cancelable"]));
    job.step = undefined;
  },
  raiseBudget: (world) => world.caller.setBudget((world.budget += 200)),
  moveKey(world) {
    world.customer = world.customers[world.customers.indexOf(world.customer) + 1];
    return moveKey(core, world.caller, world.customer?.id ?? null);
  },
  async turnMonth(world) {
    for (const customer of world.customers) customer.ended = customer.months;
    await setMonth(core, (world.month = addMonths(world.month, 1)));
  },
  beginCall: (_world, job) => job.step && beginCall(job),
  endCall: (_world, job, type) => endCall(job, type),
  /** One that is to `ask` is left under way. */
  async meterCall(_world, job, type) {
    const call = { model: "small", inputTokens: 10, maxOutputTokens: 50 };
    const end = await job.step?.input.meter
      .begin(call)
      .catch((error) => expect(error).toBeInstanceOf(Unpaid) && null);
    if (!end || type === "ask") return;
    await end({ usage, outputBytes: 0, note: { kind: "model-reply", name: "", value: { error: "" } } });
    job.metered.push({});
  },
  async fail(_world, job) {
    if (!job.step) return;
    await job.step.fail(new Error("The provider is down"));
    Object.assign(job, { step: undefined, broke: true });
  },
  crash,
  async crashBeforeFinish(world, job, type) {
    if (!job.step || !(await beginCall(job))) return;
    world.engine.network.around = (run, values) =>
      values.includes('"new_state":true') ? Promise.reject(connectionLost()) : run();
    await endCall(job, type);
    await crash(world);
  },
  /** Every step is shorter than the drain. */
  async deploy(world, _job, type) {
    const drained = world.engine.drain();
    for (const job of world.jobs) await endCall(job, type);
    await drained;
    expect(world.engine.puppet.waiting).toEqual([]);
    await world.engine.close();
    world.engine = startEngine(core);
  },
};

/** Waits until each task is at rest, or its agent has been given its next step. */
async function comeToRest({ engine, caller }, job) {
  const isNext = ({ input }) => input.taskId === job.real.origin.id;
  return eventually(
    async () => {
      await skipWaits(core);
      if (engine.puppet.waiting.some(isNext)) job.step = await engine.puppet.next(job.real);
      const task = await caller.get(engine, job.real);
      return (job.step || !["submitted", "working"].includes(task.status.state)) && task;
    },
    { everyMs: 2 },
  );
}

/** A customer's months add up to its own tasks' rows, none passes its budget, and none that has ended changes. */
async function keepsMonths(world) {
  const ids = world.customers.map(({ id }) => id);
  const balances = await findCurrentBalances(core.db, ids);
  const months = await core.db.$queryRaw`
    SELECT customer_id AS id, to_char(created_at, 'YYYY-MM') AS month, sum(amount)::int AS total
    FROM ledger WHERE customer_id = ANY (${ids}::uuid[]) GROUP BY 1, 2 ORDER BY 2`;
  for (const customer of world.customers) {
    customer.months = months.filter(({ id }) => id === customer.id);
    expect(customer.months.filter(({ month }) => month !== world.month)).toEqual(customer.ended);
    const jobs = world.jobs.filter((job) => job.customer === customer);
    expect(sum(customer.months, ({ total }) => total)).toBe(sum(jobs, ({ spent }) => spent));

    const thisMonth = customer.months.find(({ month }) => month === world.month)?.total ?? 0;
    customer.room = monthlyBudget - Math.max(thisMonth, 0) - sum(jobs, ({ held }) => held);
    expect(balances.get(customer.id).budget.leftMicroUsd).toBe(customer.room);
  }
}

async function keepsPromises(world) {
  for (const job of world.jobs) await comeToRest(world, job);
  const { spentMicroUsd, heldMicroUsd } = await world.caller.balance();
  world.room = world.budget - spentMicroUsd - heldMicroUsd;
  expect(world.room).toBeGreaterThanOrEqual(0);
  const open = world.jobs.filter(({ ended }) => !ended);
  for (const job of world.jobs) {
    const [task, rows] = [
      await world.caller.get(world.engine, job.real),
      await world.caller.ledger(job.real),
    ];
    Object.assign(job, { held: heldBy(task.account), spent: sum(rows, ([, amount]) => amount) });
    for (const [promise, check] of Object.entries(promises)) {
      try {
        check(job, task, rows, world);
      } catch (cause) {
        throw new Error(`Broken: ${promise}`, { cause });
      }
    }
  }
  await keepsMonths(world);
  for (const job of open) job.roomAtEnd = roomOf(world, job.customer);
}

const weights = {
  send: 3,
  retry: 3,
  followUp: 4,
  cancel: 1,
  raiseBudget: 1,
  moveKey: 1,
  turnMonth: 2,
  beginCall: 3,
  endCall: 8,
  meterCall: 4,
  fail: 2,
  crash: 1,
  crashBeforeFinish: 1,
  deploy: 1,
};
const move = fc.tuple(
  fc.oneof(...Object.entries(weights).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) }))),
  fc.constantFrom(0, 0, 0, 1, 2),
  fc.constantFrom("continue", "sleep", "ask", "complete"),
  fc.constantFrom(undefined, undefined, 250, 0),
);

test.each(["fail", "resume"])("every promise holds after every move, with onCrash: %s", (onCrash) =>
  fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 20, maxLength: 40 }), async (script) => {
      const budget = 700;
      const caller = await seedCaller(core, { ...priced, budget, onCrash });
      const month = "2030-01";
      await setMonth(core, month);
      const newCustomer = async () => ({
        ...(await seedCustomer(core, caller, monthly(monthlyBudget))),
        ended: [],
      });
      const customers = [await newCustomer(), await newCustomer()].reverse();
      const [customer] = customers;
      const world = {
        engine: startEngine(core),
        caller,
        jobs: [],
        budget,
        onCrash,
        month,
        customers,
        customer,
      };
      try {
        for (const [name, back, ...details] of [["send", 0], ...script]) {
          await moves[name](world, world.jobs.at(-1 - back) ?? world.jobs[0], ...details);
          await keepsPromises(world);
        }
        expect(await checkBooks(core.db)).toEqual([]);
      } finally {
        await world.engine.close();
        await core.db.workspace.deleteMany();
      }
    }),
    { seed: 20_261_225, numRuns: fullMatrix ? 20 : 5, endOnFailure: true },
  ),
);
