import { afterEach, expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { isOverBudget } from "@/server/billing/balances";
import { checkBooks } from "@/server/tasks/check-books";
import { LimitReached } from "@/server/tasks/runtime";
import { artifactsOf, receiptOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { priced, reserve, said, seedCaller, startEngine, usage } from "@/test/support/engine";

const core = await openTestCore();
const engine = startEngine(core);
const { puppet } = engine;

afterEach(async () => expect(await checkBooks(core.db)).toEqual([]));

async function begin(spec = {}, more = {}) {
  const caller = await seedCaller(core, { ...priced, ...spec });
  const task = await caller.send(engine, "Hello", more);
  return { caller, task, step: await puppet.next(task) };
}

test("money is held before the work, and each step and the price are charged once after it", async () => {
  const { caller, task, step } = await begin();
  expect(await caller.balance()).toMatchObject({ heldMicroUsd: 100, spentMicroUsd: 0 });
  await step.emit(reserve);
  expect(await caller.balance()).toMatchObject({ heldMicroUsd: 210, spentMicroUsd: 0 });
  await step.end(usage, { type: "continue" });
  await (await puppet.next(task)).end(reserve, usage);

  const done = await caller.reach(engine, task, "completed");
  expect(await caller.ledger(task)).toEqual([
    ["task:1:1", 50],
    ["task:1:2", 50],
    ["task", 100],
  ]);
  expect(await caller.balance()).toMatchObject({ heldMicroUsd: 0, spentMicroUsd: 200 });
  expect(receiptOf(done)).toEqual({ inputTokens: 20, outputTokens: 40, costMicroUsd: 200, estimated: false });
});

test("a free step leaves a ledger row too", async () => {
  const { caller, task, step } = await begin({ priceMicroUsd: {} });
  await step.end();
  expect(await caller.ledger(task)).toEqual([["task:1:1", 0]]);
});

test.each([
  ["in full, where there is money to spare", {}, {}, 15_000, undefined],
  ["up to the budget, and marked as cut", { budget: 1000 }, {}, 900, true],
  ["up to the cap, and marked as cut", {}, { maxCostMicroUsd: 400 }, 300, true],
])("usage beyond the hold is charged %s", async (_, spec, more, amount, cut) => {
  const { caller, task, step } = await begin(spec, more);
  await step.end(
    reserve,
    { type: "text", text: "Whole" },
    { type: "usage", inputTokens: 5000, outputTokens: 5000 },
  );
  const done = await caller.reach(engine, task, "completed");
  expect(await caller.ledger(task)).toEqual([
    ["task:1:1", amount],
    ["task", 100],
  ]);
  expect(artifactsOf(done)).toMatchObject([{ parts: [{ text: "Whole" }] }]);
  expect(receiptOf(done).cut).toBe(cut);
  expect(await core.db.ledgerEntry.count({ where: { taskId: task.origin.id, cut: true } })).toBe(cut ? 1 : 0);
});

test("an estimate never exceeds its hold", async () => {
  const { caller, task, step } = await begin();
  await step.end(reserve, { type: "text", text: "x".repeat(4000) });
  expect(await caller.ledger(task)).toEqual([
    ["task:1:1", 110],
    ["task", 100],
  ]);
});

test("cached and reasoning tokens are kept apart, in the ledger and on the receipt", async () => {
  const { caller, task, step } = await begin();
  const details = { cacheReadTokens: 6, cacheWriteTokens: 3, reasoningTokens: 15 };
  await step.end(reserve, { ...usage, ...details });
  expect(receiptOf(await caller.reach(engine, task, "completed"))).toMatchObject({
    ...details,
    costMicroUsd: 150,
  });
  expect(await core.db.ledgerEntry.findFirst({ where: { taskId: task.origin.id, step: 1 } })).toMatchObject(
    details,
  );
});

test.each([[[]], [[{ type: "usage", inputTokens: NaN, outputTokens: -1 }]]])(
  "without usable usage (%j), an estimate is charged and marked",
  async (reported) => {
    const { caller, task, step } = await begin();
    await step.end(reserve, { type: "text", text: "x".repeat(40) }, ...reported);
    const receipt = receiptOf(await caller.reach(engine, task, "completed"));
    expect(receipt).toEqual({ inputTokens: 10, outputTokens: 10, costMicroUsd: 130, estimated: true });
  },
);

test("a canceled task pays for the tokens in its log, but not the price", async () => {
  const { caller, task, step } = await begin();
  await step.emit(reserve, { type: "text", text: "x".repeat(40) });
  await eventually(async () => artifactsOf(await caller.get(engine, task)).length === 1);
  expect(receiptOf(await caller.cancel(engine, task))).toMatchObject({ costMicroUsd: 30, estimated: true });
  expect(await caller.ledger(task)).toEqual([["task:1:1", 30]]);
  expect(await caller.balance()).toMatchObject({ heldMicroUsd: 0, spentMicroUsd: 30 });
});

test("a failed turn nets zero, and an earlier turn stays paid", async () => {
  const { caller, task, step } = await begin();
  await step.end(reserve, usage, { type: "ask", question: [{ text: "Which?" }] });
  await caller.send(engine, "That", { taskId: task.origin.id });
  await (await puppet.next(task)).end(reserve, usage, { type: "continue" });
  const last = await puppet.next(task);
  await last.emit(reserve);
  await last.fail(new Error("The provider is down"));

  await caller.reach(engine, task, "failed");
  expect(await caller.ledger(task)).toEqual([
    ["task:1:1", 50],
    ["task:2:1", 50],
    ["task:2:2", 0],
    ["task:2:refund", -50],
  ]);
  expect(await caller.balance()).toMatchObject({ heldMicroUsd: 0, spentMicroUsd: 50 });
});

test("a task that hits a limit pays for its tokens", async () => {
  const { caller, task, step } = await begin();
  await step.emit(reserve, usage);
  await step.fail(new LimitReached("Too many steps"));
  expect(textOf((await caller.reach(engine, task, "failed")).status.message.parts)).toBe("Too many steps");
  expect(await caller.ledger(task)).toEqual([["task:1:1", 50]]);
});

test("of thirty parallel sends against a budget for five, five run, and other keys' sends are not harmed", async () => {
  const caller = await seedCaller(core, { ...priced, budget: 599 });
  const neighbour = await seedCaller(core, priced);
  const sent = await Promise.all(
    Array.from({ length: 33 }, (_, i) => (i % 11 ? caller : neighbour).send(engine)),
  );
  const running = sent.filter((task) => task.status.state !== "rejected");
  expect(running.filter((task) => task.origin.keyId === caller.keyId)).toHaveLength(5);
  expect(running).toHaveLength(8);
  expect(textOf(sent.find((task) => task.status.state === "rejected").status.message.parts)).toMatch(
    /budget/,
  );
  for (const task of running) await (await puppet.next(task)).end();
  expect(await caller.balance()).toMatchObject({ heldMicroUsd: 0, spentMicroUsd: 500 });
});

test.each([
  ["the key's budget", { budget: 259 }, {}, /budget/],
  ["the caller's cap", {}, { maxCostMicroUsd: 259 }, /maxCostMicroUsd/],
])(
  "a step that %s cannot cover rejects the task, which pays for the steps before",
  async (_, spec, more, why) => {
    const { caller, task, step } = await begin(spec, more);
    await step.end(reserve, usage, { type: "continue" });
    await (await puppet.next(task)).end(reserve, { type: "text", text: "Unpaid work" });

    const rejected = await caller.reach(engine, task, "rejected");
    expect(textOf(rejected.status.message.parts)).toMatch(why);
    // The price, the step that is paid for and the hold that was refused: what would have been enough.
    expect(textOf(rejected.status.message.parts)).toContain("$0.00026");
    expect(artifactsOf(rejected)).toEqual([]);
    expect(await caller.balance()).toMatchObject({ heldMicroUsd: 0, spentMicroUsd: 50 });
  },
);

test("a budget cannot be set below what is spent and held", async () => {
  const { caller, step } = await begin();
  await expect(caller.setBudget(99)).rejects.toSatisfy(isOverBudget);
  await step.end();
});

test("the ledger refuses changes", async () => {
  await expect(core.db.ledgerEntry.updateMany({ data: { amount: 1 } })).rejects.toThrow(/append-only/);
  await expect(core.db.ledgerEntry.deleteMany()).rejects.toThrow(/append-only/);
});

test("racing retries of a send, and of a follow-up, get one task, one run and one charge", async () => {
  const caller = await seedCaller(core, priced);
  const race = (request) => Promise.all(Array.from({ length: 8 }, () => engine.send(request)));
  const sent = await race(caller.request("Hello"));
  const { task } = sent[0];
  expect(new Set(sent.map(({ task }) => task.origin.id)).size).toBe(1);
  expect(sent.filter(({ replayed }) => !replayed)).toHaveLength(1);

  await (await puppet.next(task)).end({ type: "ask", question: [{ text: "Which?" }] });
  const answer = caller.request("That", { taskId: task.origin.id });
  expect((await race(answer)).filter(({ replayed }) => !replayed)).toHaveLength(1);
  await (await puppet.next(task)).end();
  await caller.reach(engine, task, "completed");

  expect(await engine.send(answer)).toMatchObject({ replayed: true, task: { received: 2 } });
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 100 });
});

test("what counts as a retry", async () => {
  const [caller, other] = [await seedCaller(core), await seedCaller(core)];
  const lax = await seedCaller(core, { protocol: { deduplicateMessageIds: false } });
  const message = { ...said("Hello"), metadata: { a: 1, b: 2 } };
  const isRetry = async (who, more) => (await engine.send(who.request("", { message, ...more }))).replayed;

  expect(await isRetry(caller, { idempotencyKey: "k" })).toBe(false);
  expect(await isRetry(caller, { message: { ...message, metadata: { b: 2, a: 1 } } })).toBe(true);
  expect(await isRetry(caller, { message: { ...message, messageId: "new" }, idempotencyKey: "k" })).toBe(
    true,
  );
  expect(await isRetry(caller, { message: { ...message, parts: [{ text: "Other" }] } })).toBe(false);
  expect(await isRetry(caller, { contextId: "elsewhere" })).toBe(false);
  await expect(isRetry(caller, { message: said("Other"), idempotencyKey: "k" })).rejects.toThrow(
    /Idempotency-Key/,
  );
  expect(await isRetry(other, { idempotencyKey: "k" })).toBe(false);
  expect([await isRetry(lax), await isRetry(lax)]).toEqual([false, false]);
});

test("a send that was rejected for money runs once the budget is raised", async () => {
  const caller = await seedCaller(core, { ...priced, budget: 10 });
  const request = caller.request("Hello", { idempotencyKey: "k" });
  expect((await engine.send(request)).task.status.state).toBe("rejected");
  await caller.setBudget(100);
  expect(await engine.send(request)).toMatchObject({
    replayed: false,
    task: { status: { state: "submitted" } },
  });
  expect(await engine.send(request)).toMatchObject({ replayed: true });
});

test.each([
  [
    "UPDATE balances SET spent = spent + 1 WHERE key_id = $KEY",
    /has spent 151, but its ledger adds up to 150/,
  ],
  ["UPDATE balances SET held = 7 WHERE key_id = $KEY", /holds 7, but its tasks hold 0/],
  ["UPDATE tasks SET held = 7 WHERE id = $TASK", /is completed, but still holds 7/],
  ["UPDATE tasks SET spent = 7 WHERE id = $TASK", /Task .* has spent 7/],
  ["UPDATE tasks SET state = 'failed' WHERE id = $TASK", /is failed, but was charged its price/],
  ["DELETE FROM task_events WHERE task_id = $TASK AND seq = 2", /should have events/],
  [
    `INSERT INTO ledger SELECT gen_random_uuid(), 'x', workspace_id, agent_id, key_id, task_id, turn, 2, kind, 'fault', 0, 0, 0, false, now()
     FROM ledger WHERE task_id = $TASK LIMIT 1`,
    /no fault of the caller, but nets a charge of 150/,
  ],
])("the check of the books finds: %s", async (damage, breach) => {
  const { caller, task, step } = await begin();
  await step.end(reserve, usage);
  await caller.reach(engine, task, "completed");
  const inspect = core.db.$transaction(async (tx) => {
    await tx.$executeRawUnsafe(
      damage.replace("$KEY", `'${caller.keyId}'`).replace("$TASK", `'${task.origin.id}'`),
    );
    throw new Error((await checkBooks(tx)).join("\n"));
  });
  await expect(inspect).rejects.toThrow(breach);
});
