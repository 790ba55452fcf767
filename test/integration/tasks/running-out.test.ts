/** What is paid for when a follow-up comes at the wrong moment, or the money runs out. */
import { expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { artifactsOf, receiptOf } from "@/server/tasks/view";
import { openTestCore } from "@/test/support/berth";
import { priced, reserve, seedCaller, usage } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const engines = useEngines(core);

const ask = { type: "ask", question: [{ text: "Which?" }] };

async function begin(spec = {}, more = {}) {
  const engine = engines.start();
  const caller = await seedCaller(core, { ...priced, ...spec });
  const request = caller.request("Hello", more);
  const { task } = await engine.send(request);
  return { engine, caller, request, task, next: () => engine.puppet.next(task) };
}

test.each([
  ["the provider refuses", {}, "failed", 150, (step) => step.fail(new Error("Refused"))],
  ["has a cap of 0", { maxCostMicroUsd: 0 }, "rejected", 150, (step) => step.emit(reserve)],
  ["is answered too", {}, "completed", 200, (step) => step.end(reserve, usage)],
])(
  "a whole answer is paid for, with the price once, when a follow-up %s",
  async (_, more, state, cost, play) => {
    const { engine, caller, task, next } = await begin();
    const first = await next();
    await first.emit(reserve, { type: "text", text: "The answer" });
    await caller.send(engine, "And then", { taskId: task.origin.id, ...more });
    await first.end(usage);
    await play(await next());

    const ended = await caller.reach(engine, task, state);
    expect(artifactsOf(ended)).toMatchObject([{ parts: [{ text: "The answer" }] }]);
    expect(receiptOf(ended).costMicroUsd).toBe(cost);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: cost, heldMicroUsd: 0 });
  },
);

async function runOut({ engine, caller, task, next }) {
  await (await next()).end(reserve, usage, { type: "continue" });
  await (await next()).emit(reserve);
  await caller.reach(engine, task, "rejected");
}

test("a retry of a send that met its cap gets the first task, and costs nothing", async () => {
  const run = await begin({}, { maxCostMicroUsd: 259, idempotencyKey: "k" });
  const { engine, caller, request, task } = run;
  await runOut(run);
  for (let retry = 0; retry < 2; retry++)
    expect(await engine.send(request)).toMatchObject({ replayed: true, task: { origin: task.origin } });
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 50 });

  const message = { ...request.message, metadata: { berth: { maxCostMicroUsd: 260 } } };
  expect(await engine.send({ ...request, message, maxCostMicroUsd: 260 })).toMatchObject({ replayed: false });
});

test("a retry of a send that met its budget runs again only once that is enough", async () => {
  const run = await begin({ budget: 259 });
  const { engine, caller, request } = run;
  await runOut(run);
  // The first try's 50 are gone, and a new one needs its 260.
  for (const [budget, replayed] of [
    [259, true],
    [309, true],
    [310, false],
  ]) {
    await caller.setBudget(budget);
    expect(await engine.send(request)).toMatchObject({ replayed });
  }
});

test.each([
  ["budget", { budget: 259 }, {}],
  ["cap", {}, { maxCostMicroUsd: 259 }],
])(
  "an answer that the %s cannot cover is refused, and the task stays paused for it",
  async (limit, spec, more) => {
    const { engine, caller, task, next } = await begin(spec, more);
    await (await next()).end(reserve, usage, ask);
    const paused = await caller.reach(engine, task, "input-required");
    const answer = caller.request("That", { taskId: task.origin.id });
    await expect(engine.send(answer)).rejects.toThrow(new RegExp(`${limit}.*\\$0.00026.*stays paused`));
    expect(await caller.get(engine, task)).toEqual(paused);

    await caller.setBudget(260);
    await engine.send({ ...answer, maxCostMicroUsd: 260 });
    await (await next()).end(reserve, usage);
    await caller.reach(engine, task, "completed");
  },
);

test("an approval that the budget cannot cover is refused too, before the tool is run", async () => {
  const { engine, caller, task, next } = await begin({ budget: 259 });
  await (
    await next()
  ).end(reserve, usage, { type: "await-approval", call: { callId: "c", tool: "t", input: {} } });
  const { workspaceId, id } = task.origin;
  const approve = () => engine.decideApproval(workspaceId, id, { callId: "c", approved: true, by: "owner" });
  await expect(approve()).rejects.toThrow(/budget.*stays paused/);
  await caller.setBudget(260);
  expect((await approve()).status.state).toBe("submitted");
});

test("an answer whose call turns out dearer than it looked pauses the task again", async () => {
  const { engine, caller, task, next } = await begin({ budget: 300 });
  await (await next()).end(reserve, usage, ask);
  await caller.send(engine, "That", { taskId: task.origin.id });
  await (await next()).emit({ type: "reserve", inputTokens: 1000 });
  const paused = await caller.reach(engine, task, "input-required");
  expect(textOf(paused.status.message.parts)).toMatch(/budget.*\$0.00125.*paused again/);
});
