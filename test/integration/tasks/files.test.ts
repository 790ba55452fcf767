/** Large values are stored once, apart from the log, and read only where they are used. */
import { randomBytes, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { notKept } from "@/server/files/refs";
import { findStorage } from "@/server/files/uses";
import { checkBooks } from "@/server/tasks/check-books";
import { artifactsOf, historyOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { priced, reserve, said, seedAgent, seedCaller } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const { db } = core;
const engines = useEngines(core);

const newFile = (bytes = 200_000) => ({ raw: randomBytes(bytes).toString("base64"), filename: "scan.bin" });
const withParts = (...parts) => ({ message: { ...said(""), parts } });
const usedBy = async (caller) => (await findStorage(db, caller.agent.workspaceId)).usedBytes;
const whole = (engine, task, value) => engine.files.withContent(task.origin.workspaceId, value);

async function echo(engine, caller, more) {
  const task = await caller.send(engine, "", more);
  const step = await engine.puppet.next(task);
  await step.end({ type: "artifact", artifact: { parts: step.input.messages[0].parts } });
  return caller.reach(engine, task, "completed");
}

test("an echoed file, long text and large data are each stored once, and come back the same", async () => {
  const [engine, caller] = [engines.start(), await seedCaller(core)];
  const parts = [
    { text: "Long. ".repeat(10_000) },
    newFile(2 * 768 * 1024),
    { data: { rows: "x".repeat(50_000) } },
  ];
  const done = await echo(engine, caller, withParts(...parts));

  const reader = engines.start({ worker: false });
  expect(await whole(reader, done, [...historyOf(done), ...artifactsOf(done)])).toMatchObject([
    { parts },
    { parts },
  ]);
  expect(await usedBy(caller)).toBe(60_000 + 2 * 768 * 1024 + 50_011);
  const row = await db.task.findUnique({ where: { id: done.origin.id } });
  const events = await db.taskEvent.findMany({ where: { taskId: row.id } });
  expect(events).toHaveLength(row.seq);
  expect(JSON.stringify([row.snapshot, events]).length).toBeLessThan(10_000);
  expect(row.preview).toBe("Long. ".repeat(50));
});

test("a runtime gets its notes, its question, what it refers to and what a child made, all whole", async () => {
  const [engine, caller] = [engines.start(), await seedCaller(core)];
  const [earlier, made, question, value] = [newFile(), newFile(), [newFile()], { long: "v".repeat(50_000) }];
  const { origin } = await echo(engine, caller, withParts(earlier));
  const task = await caller.send(engine, "", { message: { ...said("Go"), referenceTaskIds: [origin.id] } });
  await (
    await engine.puppet.next(task)
  ).end({ type: "note", note: { kind: "memo", name: "m", value } }, { type: "ask", question });
  await caller.send(engine, "That", { taskId: task.origin.id });

  const step = await engine.puppet.next(task);
  expect(step.input.transcript.slice(1, 3)).toMatchObject([{ value }, { message: { parts: question } }]);
  expect(await step.input.referencedTasks()).toMatchObject([{ artifacts: [{ parts: [earlier] }] }]);
  const { agentId } = await seedAgent(core, {}, origin.workspaceId);
  const result = step.input.delegate({ agentId, parts: [earlier] }, "call");
  const child = await engine.puppet.next();
  expect(child.input.messages[0].parts).toEqual([earlier]);
  await child.end({ type: "artifact", artifact: { parts: [made] } });
  expect((await result).artifacts[0].parts).toEqual([made]);
});

test("a context's memory reads the files that fit, and none that it would drop", async () => {
  const [first, caller] = [engines.start(), await seedCaller(core)];
  const [small, large] = [newFile(10_000), newFile()];
  for (const file of [large, small]) await echo(first, caller, { ...withParts(file), contextId: "c" });
  await first.close();

  const engine = engines.start();
  const reads = [];
  engine.network.around = (run, values) => (/\/base64\//.test(values) && reads.push(values), run());
  const step = await engine.puppet.next(await caller.send(engine, "Now", { contextId: "c" }));
  expect((await step.input.earlierTasks()).map(([{ message }]) => message.parts)).toEqual([
    [{ text: "[The file scan.bin is left out for its size.]" }],
    [small],
  ]);
  expect(reads).toHaveLength(1);
});

test("workspaces share no file, and one goes with its last task", async () => {
  const [engine, file] = [engines.start(), newFile()];
  const [one, stranger] = [await seedCaller(core), await seedCaller(core)];
  const sibling = await seedCaller(core, { inWorkspace: one.agent.workspaceId });
  for (const caller of [one, sibling, stranger]) await echo(engine, caller, withParts(file));
  expect(await db.file.count()).toBe(2);

  await engine.deleteAll(one.agent);
  expect(await usedBy(sibling)).toBe(200_000);
  await engine.deleteAll(sibling.agent);
  expect([await usedBy(sibling), await usedBy(stranger), await db.fileChunk.count()]).toEqual([
    0, 200_000, 1,
  ]);
});

test("a file that is sent again while its last task is deleted is never lost", async () => {
  const [engine, file] = [engines.start({ worker: false }), newFile(10_000)];
  let holder = await seedCaller(core);
  for (let round = 0; round < 10; round++) {
    const next = await seedCaller(core, { inWorkspace: holder.agent.workspaceId });
    await Promise.all([next.send(engine, "", withParts(file)), engine.deleteAll(holder.agent)]);
    expect([await checkBooks(db), await db.fileChunk.count()]).toEqual([[], 1]);
    holder = next;
  }
});

test("a send that is refused, rejected for money or repeated leaves no file behind", async () => {
  const engine = engines.start();
  const caller = await seedCaller(core, { ...priced, budget: 150 });
  const unheld = await caller.send(engine, "", withParts(newFile()));
  const unpriced = await caller.send(engine, "", withParts(newFile()));
  await (await engine.puppet.next(unheld)).emit(reserve);
  await caller.reach(engine, unheld, "rejected");
  await expect(
    caller.send(engine, "", { ...withParts(newFile()), taskId: unheld.origin.id }),
  ).rejects.toThrow(/rejected/);

  await eventually(async () => (await db.fileChunk.count()) === 0);
  expect(await whole(engine, unpriced, unpriced.inbox)).toMatchObject([{ parts: [{ text: notKept }] }]);
  const request = caller.request("", withParts(newFile()));
  await Promise.all([engine.send(request), engine.send(request)]);
  expect(await db.fileUse.count()).toBe(1);
});

test("a large file is not even written for a model call that the budget could never hold", async () => {
  const engine = engines.start();
  const runtime = { kind: "model", providerId: randomUUID(), model: "any" };
  const caller = await seedCaller(core, { ...priced, runtime, budget: 199 });
  engine.network.around = (run, values) =>
    /\/base64\//.test(values) ? Promise.reject(new Error("Written")) : run();
  const task = await caller.send(engine, "", withParts(newFile()));
  expect(task.stop).toMatchObject({ reason: "unpaid", shortfall: { limit: "budget", needed: 200 } });
});

test("a workspace at its limit takes no new file, from a caller or from its agent", async () => {
  const [engine, caller, file] = [
    engines.start({ BERTH_MAX_WORKSPACE_BYTES: 300_000 }),
    await seedCaller(core),
    newFile(),
  ];
  await echo(engine, caller, withParts(file));
  await expect(caller.send(engine, "", withParts(newFile()))).rejects.toThrow(/BERTH_MAX_WORKSPACE_BYTES/);

  const task = await caller.send(engine, "", withParts(file));
  await (await engine.puppet.next(task)).end({ type: "artifact", artifact: { parts: [newFile()] } });
  const failed = await caller.reach(engine, task, "failed");
  expect(textOf(failed.status.message.parts)).toMatch(/BERTH_MAX_WORKSPACE_BYTES/);
  expect(await usedBy(caller)).toBe(200_000);
  await echo(engine, await seedCaller(core), withParts(newFile()));
});

test("turns with files wait for room, and keep neither a small turn nor another key's waiting", async () => {
  const engine = engines.start({ BERTH_MAX_BYTES_IN_FLIGHT: 1_000_000 });
  const [hog, other] = [await seedCaller(core), await seedCaller(core)];
  const first = await engine.puppet.next(await hog.send(engine, "", withParts(newFile(300_000))));
  const second = await hog.send(engine, "", withParts(newFile(300_000)));
  await echo(engine, hog, withParts({ text: "Small" }));
  await echo(engine, other, withParts(newFile(300_000)));
  expect(engine.puppet.waiting).toEqual([]);
  await first.end();
  await engine.puppet.next(second);
});

test.each([
  ["DELETE FROM file_chunks", /is missing the file .*: 0 of its bytes/],
  ["DELETE FROM file_uses", /The file .* is orphaned/],
])("the check finds: %s", async (damage, breach) => {
  await echo(engines.start(), await seedCaller(core), withParts(newFile()));
  const inspect = db.$transaction(async (tx) => {
    await tx.$executeRawUnsafe(damage);
    throw new Error((await checkBooks(tx)).join("\n"));
  });
  await expect(inspect).rejects.toThrow(breach);
});
