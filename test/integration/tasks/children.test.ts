import { afterEach, expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { receiptOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { priced, reserve, seedAgent, seedCaller, startEngine, usage } from "@/test/support/engine";

const core = await openTestCore();
// With one slot, a child can only run in its waiting parent's.
const engine = startEngine(core, {
  BERTH_WORKER_TURNS: 1,
  BERTH_MAX_DELEGATION_DEPTH: 2,
  BERTH_MAX_CHILD_QUESTIONS: 1,
});
const { puppet } = engine;

afterEach(async () => {
  await eventually(() => engine.runningTurns() === 0);
  expect(await checkBooks(core.db)).toEqual([]);
});

async function begin(more = {}) {
  const caller = await seedCaller(core, priced);
  const task = await caller.send(engine, "Hello", more);
  return { caller, task, parent: await puppet.next(task), newAgent: caller.newAgent };
}

test("a child's cost rolls up into its parent's receipt, is paid once, and the caller cannot see the child", async () => {
  const { caller, task, parent, newAgent } = await begin({ identity: { subject: "user-1", actors: [] } });
  const result = parent.call(await newAgent());
  const child = await puppet.next();
  expect(child.input.identity).toEqual({ subject: "user-1", actors: [caller.agent.agentId] });
  await child.end(reserve, { type: "text", text: "Done" }, usage);
  expect(await result).toMatchObject({ state: "completed", artifacts: [{ parts: [{ text: "Done" }] }] });
  await parent.end();

  expect(receiptOf(await caller.reach(engine, task, "completed")).costMicroUsd).toBe(250);
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 250, heldMicroUsd: 0 });
  await expect(engine.get({ keyId: caller.keyId }, child.input.taskId)).rejects.toMatchObject({
    code: "task-not-found",
  });
});

test("a cancel flows down three levels, and each pays for its tokens", async () => {
  const { caller, task, parent, newAgent } = await begin();
  parent.call(await newAgent()).catch(() => {});
  const child = await puppet.next();
  child.call(await newAgent()).catch(() => {});
  const grandchild = await puppet.next();
  await grandchild.emit(reserve);
  expect(await grandchild.call(caller.agent.agentId)).toMatchObject({ error: "cycle" });
  expect(await grandchild.call(await newAgent())).toMatchObject({ error: "too-deep" });

  expect(receiptOf(await caller.cancel(engine, task)).costMicroUsd).toBe(10);
  await eventually(() => [parent, child, grandchild].every(({ signal }) => signal.aborted));
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 10, heldMicroUsd: 0 });
});

test("when the parent's turn fails, what its children cost is refunded too", async () => {
  const { caller, task, parent, newAgent } = await begin();
  const result = parent.call(await newAgent());
  await (await puppet.next()).end(reserve, usage);
  await result;
  await parent.fail(new Error("The provider is down"));

  expect(receiptOf(await caller.reach(engine, task, "failed")).costMicroUsd).toBe(0);
  await eventually(async () =>
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 0, heldMicroUsd: 0 }),
  );
});

test("a child gets only what is left of the caller's cap", async () => {
  const { parent, newAgent } = await begin({ maxCostMicroUsd: 199 });
  expect(await parent.call(await newAgent())).toMatchObject({ state: "rejected" });
  await parent.end();
});

test("a child that asks too often is stopped, and the parent is told why", async () => {
  const { caller, parent, newAgent } = await begin();
  const agentId = await newAgent();
  const askOnce = async (taskId?) => {
    const result = parent.call(agentId, { taskId });
    await (await puppet.next()).end({ type: "ask", question: [{ text: "Which?" }] });
    return result;
  };
  const asked = await askOnce();
  expect(asked).toMatchObject({ state: "input-required", statusParts: [{ text: "Which?" }] });
  expect(await askOnce(asked.taskId)).toMatchObject({ error: "too-many-questions" });
  expect(await parent.call(agentId, { taskId: asked.taskId })).toMatchObject({ error: "unknown-task" });
  await parent.end();
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 100, heldMicroUsd: 0 });
});

test("an agent of another workspace cannot be called", async () => {
  const { parent } = await begin();
  expect(await parent.call((await seedAgent(core)).agentId)).toMatchObject({ error: "unknown-agent" });
  await parent.end();
});
