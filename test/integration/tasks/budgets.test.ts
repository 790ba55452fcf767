/** Budgets above a task: a customer's, and those by the month. One call holds 110 and costs 50, and the price is 100. */
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { textOf } from "@/lib/content";
import { setCustomerBudget, setKeyBudget } from "@/server/billing/balances";
import { findKeyBudgets } from "@/server/billing/budgets";
import { sumMonth } from "@/server/billing/months";
import { checkBooks } from "@/server/tasks/check-books";
import { receiptOf } from "@/server/tasks/view";
import { openTestCore } from "@/test/support/berth";
import { moveKey, seedCustomer } from "@/test/support/customers";
import { priced, reserve, seedAgent, seedCaller, usage } from "@/test/support/engine";
import { lifetime, monthly, setMonth } from "@/test/support/months";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const { db } = core;
const engines = useEngines(core);

beforeEach(() => setMonth(core, "2030-01"));
afterEach(() => vi.useRealTimers());

async function begin(budget) {
  const engine = engines.start();
  const caller = await seedCaller(core, priced);
  const customer = await seedCustomer(core, caller, budget);
  const next = (task?) => engine.puppet.next(task);
  async function complete() {
    const task = await caller.send(engine);
    await (await next(task)).end(reserve, usage);
    return caller.reach(engine, task, "completed");
  }
  /** What the caller is told of a send whose price is not held. */
  async function refusal() {
    const { status } = await caller.send(engine);
    expect(status.state).toBe("rejected");
    return textOf(status.message.parts);
  }
  return { engine, caller, customer, next, complete, refusal };
}

test("a monthly budget is whole again when the month turns, and a lifetime one is not", async () => {
  const [byMonth, forLife] = [await begin(monthly(220)), await begin(lifetime(220))];
  await byMonth.complete();
  await forLife.complete();
  expect(await byMonth.refusal()).toMatch(/customer's monthly budget.*renews on 2030-02-01 at 00:00 UTC/);

  await setMonth(core, "2030-02");
  expect(await byMonth.customer.budget()).toMatchObject({ spentMicroUsd: 0, leftMicroUsd: 220 });
  await byMonth.complete();
  expect(await byMonth.refusal()).toMatch(/2030-03-01/);
  expect(await forLife.refusal()).toMatch(/customer's lifetime budget/);
});

test.each([
  [monthly(99), monthly(1000), /key's monthly budget/],
  [monthly(1000), monthly(99), /customer's monthly budget/],
  [lifetime(99), monthly(0), /key's budget.*raise/],
])("a hold must fit the key's %j and the customer's %j", async (ofKey, ofCustomer, told) => {
  const { caller, refusal } = await begin(ofCustomer);
  await setKeyBudget(db, caller.keyId, ofKey);
  expect(await refusal()).toMatch(told);
  expect(await findKeyBudgets(db, caller.keyId)).toMatchObject([{ heldMicroUsd: 0 }, { heldMicroUsd: 0 }]);
});

test("a hold that crosses the month counts in the new one, which its charge is booked to", async () => {
  const { engine, caller, customer, next, refusal } = await begin(monthly(300));
  const task = await caller.send(engine);
  const step = await next(task);
  await step.emit(reserve);

  await setMonth(core, "2030-02");
  expect(await refusal()).toMatch(/2030-03-01/);
  await step.end(usage);
  expect(await customer.totals("2030-01", "2030-02")).toEqual([0, 150]);
});

test("a refund that crosses the month is booked to the new one, and leaves no more than the whole budget", async () => {
  const { engine, caller, customer, next } = await begin(monthly(260));
  const task = await caller.send(engine);
  await (await next(task)).end(reserve, usage, { type: "continue" });
  await setMonth(core, "2030-02");
  await (await next(task)).fail(new Error("The provider is down"));
  await caller.reach(engine, task, "failed");

  expect(await customer.totals("2030-01", "2030-02")).toEqual([50, -50]);
  expect(await sumMonth(db, customer.id, "2030-02")).toMatchObject([{ tasks: 0, refundedMicroUsd: 50 }]);
  expect(await customer.budget()).toMatchObject({ spentMicroUsd: -50, leftMicroUsd: 260 });
  const sent = [await caller.send(engine), await caller.send(engine), await caller.send(engine)];
  expect(sent.map(({ status }) => status.state)).toEqual(["submitted", "submitted", "rejected"]);
});

test.each([
  ["a replica's clock is behind", "2030-01-31T23:59:59Z", "2030-02"],
  ["a replica's clock is ahead", "2030-03-01T00:00:01Z", "2030-02"],
  ["the database's clock is set back", "2030-01-31T23:59:59Z", "2030-01"],
])("a month that has begun gets every row, even if %s", async (_, now, databaseMonth) => {
  await setMonth(core, "2030-02");
  const { customer, complete } = await begin(null);
  await setMonth(core, databaseMonth);
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(now), shouldAdvanceTime: true });
  await complete();
  expect(await customer.totals("2030-01", "2030-02", "2030-03")).toEqual([0, 150, 0]);
});

test("under a budget that is lowered below what is in use, what is held is paid, and nothing more is held", async () => {
  const { engine, caller, customer, next, refusal } = await begin(monthly(1000));
  const [running, other] = [await caller.send(engine), await caller.send(engine)];
  const step = await next(running);
  await step.emit(reserve);
  await setCustomerBudget(db, customer.id, monthly(10));

  // They share a statement, whose release of 160 must not let its hold of 100 in.
  const [, told] = await Promise.all([step.end({ ...usage, outputTokens: 0 }), refusal()]);
  expect(told).toMatch(/customer's monthly budget/);
  await caller.reach(engine, running, "completed");
  await caller.cancel(engine, other);
  expect(await customer.budget()).toMatchObject({ spentMicroUsd: 110, heldMicroUsd: 0, leftMicroUsd: 0 });
  expect(await refusal()).toMatch(/customer's monthly budget/);
});

test("a key's budget that changes its period counts what that period has cost already", async () => {
  const { caller, complete } = await begin(null);
  await complete();
  await setMonth(core, "2030-02");
  await complete();
  for (const [budget, spentMicroUsd] of [
    [monthly(1000), 150],
    [lifetime(1000), 300],
    [monthly(1000), 150],
  ]) {
    await db.$transaction((tx) => setKeyBudget(tx, caller.keyId, budget));
    expect(await findKeyBudgets(db, caller.keyId)).toMatchObject([{ spentMicroUsd }]);
  }
});

test("usage beyond the hold is cut to what the customer's budget allows", async () => {
  const { engine, caller, customer, next } = await begin(monthly(300));
  const task = await caller.send(engine);
  await (await next(task)).end(reserve, { ...usage, inputTokens: 5000 });
  expect(receiptOf(await caller.reach(engine, task, "completed"))).toMatchObject({
    costMicroUsd: 300,
    cut: true,
  });
  expect(await customer.budget()).toMatchObject({ spentMicroUsd: 300, leftMicroUsd: 0 });
});

test("a retry of a send that ran out of money is free until the month turns, and then runs again", async () => {
  const { engine, caller, customer, next } = await begin(monthly(300));
  const request = caller.request("Hello");
  const { task } = await engine.send(request);
  for (let steps = 0; steps < 2; steps++) await (await next(task)).end(reserve, usage, { type: "continue" });
  await (await next(task)).emit({ type: "reserve", inputTokens: 1 });
  const { status } = await caller.reach(engine, task, "rejected");
  expect(textOf(status.message.parts)).toMatch(/customer's monthly budget.*\$0.000301.*2030-02-01/);

  // Enough for a whole try, but not beside what the first has cost.
  await setCustomerBudget(db, customer.id, monthly(301));
  expect(await engine.send(request)).toMatchObject({ replayed: true });
  await setMonth(core, "2030-02");
  expect(await engine.send(request)).toMatchObject({
    replayed: false,
    task: { status: { state: "submitted" } },
  });
});

test("an answer that the customer's budget cannot cover leaves its task paused until the month turns", async () => {
  const { engine, caller, next } = await begin(monthly(259));
  const task = await caller.send(engine);
  await (await next(task)).end(reserve, usage, { type: "ask", question: [{ text: "Which?" }] });
  await caller.reach(engine, task, "input-required");
  const answer = () => caller.send(engine, "That", { taskId: task.origin.id });
  await expect(answer()).rejects.toThrow(/customer's monthly budget.*2030-02-01.*stays paused/);
  await setMonth(core, "2030-02");
  expect((await answer()).status.state).toBe("submitted");
});

test("when a key moves, its open task and that task's later children stay with the customer that they began with", async () => {
  const { engine, caller, customer, next, refusal } = await begin(monthly(1000));
  const task = await caller.send(engine);
  const parent = await next(task);
  const newCustomer = await seedCustomer(core, caller, monthly(0));

  const { agentId } = await seedAgent(core, priced, caller.agent.workspaceId);
  const result = parent.call(agentId);
  await (await next()).end(reserve, usage);
  await result;
  await parent.end(reserve, usage);
  expect(await sumMonth(db, customer.id, "2030-01")).toMatchObject([
    { agentId: caller.agent.agentId, keyId: caller.keyId, totalMicroUsd: 150 },
    { agentId, keyId: caller.keyId, totalMicroUsd: 150 },
  ]);
  expect(await newCustomer.totals("2030-01")).toEqual([0]);
  expect(await refusal()).toMatch(/customer's monthly budget/);

  await moveKey(core, caller, null);
  expect((await caller.send(engine)).status.state).toBe("submitted");
});

test("a child that the customer's budget cannot cover is rejected", async () => {
  const { engine, caller, next } = await begin(lifetime(199));
  const parent = await next(await caller.send(engine));
  await moveKey(core, caller, null);
  const { agentId } = await seedAgent(core, priced, caller.agent.workspaceId);
  const result = await parent.call(agentId);
  expect(result).toMatchObject({ state: "rejected" });
  expect(JSON.stringify(result)).toContain("customer's lifetime budget");
});

test("an open task that goes with its agent releases what it held of its customer's budget", async () => {
  const { engine, caller, customer, next } = await begin(monthly(1000));
  await (await next(await caller.send(engine))).emit(reserve);
  expect(await customer.budget()).toMatchObject({ heldMicroUsd: 210 });
  await db.agent.delete({ where: { id: caller.agent.agentId } });
  expect(await customer.budget()).toMatchObject({ heldMicroUsd: 0, leftMicroUsd: 1000 });
});

test.each([
  [
    "UPDATE balances SET spent = 7 WHERE customer_id = $ID",
    /Customer .* has spent 7, but its ledger adds up to 150/,
  ],
  ["UPDATE balances SET held = 7 WHERE customer_id = $ID", /Customer .* holds 7, but its tasks hold 0/],
  ["UPDATE balances SET month_spent = 7 WHERE customer_id = $ID", /has spent 7 since 2030-01-01/],
  ["UPDATE tasks SET customer_id = NULL WHERE customer_id = $ID", /is billed to another customer/],
  [
    `INSERT INTO statements VALUES ($ID, '2030-01-01Z', '{"totalMicroUsd":7}')`,
    /for 2030-01 says 7, but .* 150/,
  ],
])("the check of the books finds: %s", async (damage, breach) => {
  const { customer, complete } = await begin(null);
  await complete();
  const inspect = db.$transaction(async (tx) => {
    await tx.$executeRawUnsafe(damage.replace("$ID", `'${customer.id}'`));
    throw new Error((await checkBooks(tx)).join("\n"));
  });
  await expect(inspect).rejects.toThrow(breach);
});
