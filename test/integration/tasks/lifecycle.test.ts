import { expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { isAtRest } from "@/lib/task-state";
import { artifactsOf, historyOf, updateOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { never, said, seedCaller, startEngine } from "@/test/support/engine";

const core = await openTestCore();
const engine = startEngine(core);
const { puppet } = engine;
const caller = await seedCaller(core);

const text = (text) => ({ type: "text", text });
const texts = (messages) => messages.map(({ parts }) => textOf(parts));

async function updatesAfter(task) {
  const updates = [];
  for await (const logged of engine.follow(task, never)) updates.push(updateOf(logged));
  return updates.filter(Boolean);
}

test("streamed text becomes one artifact, which the last chunk leaves whole", async () => {
  const task = await caller.send(engine);
  const updates = updatesAfter(task);
  const step = await puppet.next(task);
  await step.emit(text("Hello"));
  await eventually(async () => artifactsOf(await caller.get(engine, task)).length === 1);
  await step.end(text(" wor"), text("ld"));

  expect(await updates).toMatchObject([
    { status: { state: "working" } },
    { artifact: { parts: [{ text: "Hello" }] }, append: false, lastChunk: false },
    { artifact: { parts: [{ text: " world" }] }, append: true, lastChunk: true },
    { status: { state: "completed" }, berth: { receipt: { costMicroUsd: 0 } } },
  ]);
  expect(artifactsOf(await caller.get(engine, task))).toMatchObject([{ parts: [{ text: "Hello world" }] }]);
});

test("no chunk ends inside a character", async () => {
  const task = await caller.send(engine);
  await (await puppet.next(task)).end(text("a\ud83d"), text("\ude00b"));
  const chunks = (await updatesAfter(task)).flatMap((update) => update.artifact?.parts[0].text ?? []);
  expect(chunks).toEqual(["a", "😀b"]);
});

test("a long answer is stored in few events, and in little more than its own size", async () => {
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  for (let i = 0; i < 2000; i++) {
    await step.emit(text("twenty characters.. "));
    await new Promise(setImmediate);
  }
  await step.end();
  await caller.reach(engine, task, "completed");
  const rows = await core.db.taskEvent.findMany({ where: { taskId: task.origin.id } });
  expect(rows.length).toBeLessThan(250);
  expect(rows.map(({ body }) => body).join("").length).toBeLessThan(2 * 40_000);
});

test("any string comes back unchanged, as text, as a key and as a context", async () => {
  const odd = "a\u0000b\ud800'\"\\\u2028";
  const message = { ...said(odd), metadata: { [odd]: odd } };
  const task = await caller.send(engine, "", { message, contextId: odd, alias: odd });
  await (await puppet.next(task)).end(text(odd));
  await caller.reach(engine, task, "completed");

  const stored = await engine.get({ keyId: caller.keyId }, odd);
  expect(historyOf(stored)).toEqual([message]);
  expect(artifactsOf(stored)[0].parts).toEqual([{ text: odd }]);
  expect(stored.origin).toMatchObject({ contextId: odd, alias: odd });
  expect(await engine.list({ keyId: caller.keyId, contextId: odd, limit: 5 })).toMatchObject({ total: 1 });
});

test("a question pauses the task, and its answer starts a turn that sees it all", async () => {
  const task = await caller.send(engine, "Book a table");
  await (await puppet.next(task)).end({ type: "ask", question: [{ text: "When?" }] });
  await caller.reach(engine, task, "input-required");
  await caller.send(engine, "At eight", { taskId: task.origin.id });

  const step = await puppet.next(task);
  expect(step.input).toMatchObject({ turn: 2, step: 1 });
  expect(texts(step.input.messages)).toEqual(["At eight"]);
  await step.end();
  expect(texts(historyOf(await caller.reach(engine, task, "completed")))).toEqual([
    "Book a table",
    "When?",
    "At eight",
  ]);
});

test("a message to a working task is read before the task may complete", async () => {
  const task = await caller.send(engine, "First");
  const first = await puppet.next(task);
  await caller.send(engine, "Second", { taskId: task.origin.id });
  await first.end(text("One"));

  const second = await puppet.next(task);
  expect(second.input).toMatchObject({ turn: 2, step: 1 });
  expect(second.input.transcript.map(({ kind }) => kind)).toEqual(["message", "artifact", "message"]);
  expect(texts(second.input.messages)).toEqual(["Second"]);
  await second.end(text("Two"));
  expect(texts(artifactsOf(await caller.reach(engine, task, "completed")))).toEqual(["One", "Two"]);
});

test("a caller's message approves nothing, and an approval names one call", async () => {
  const task = await caller.send(engine);
  const { workspaceId, id } = task.origin;
  await (
    await puppet.next(task)
  ).end({ type: "await-approval", call: { callId: "c1", tool: "pay", input: {} } });
  await caller.reach(engine, task, "auth-required");

  expect((await caller.send(engine, "I approve", { taskId: id })).status.state).toBe("auth-required");
  const decide = (callId) => engine.decideApproval(workspaceId, id, { callId, approved: true, by: "owner" });
  await expect(decide("c2")).rejects.toMatchObject({ code: "conflict" });
  await decide("c1");
  await expect(decide("c1")).rejects.toMatchObject({ code: "conflict" });
  const step = await puppet.next(task);
  expect(texts(step.input.messages)).toEqual(["I approve"]);
  await step.end();
});

test("a cancel aborts the step, and what the step says afterwards is not written", async () => {
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  const canceled = await caller.cancel(engine, task);
  await eventually(() => step.signal.aborted);
  await step.end(text("Too late"));

  expect(await caller.cancel(engine, task)).toMatchObject({
    seq: canceled.seq,
    status: { state: "canceled" },
  });
  await expect(caller.send(engine, "More", { taskId: task.origin.id })).rejects.toMatchObject({
    code: "task-ended",
  });
});

test("a cancel gets through to a task whose worker never stops writing", async () => {
  const task = await caller.send(engine);
  const step = await puppet.next(task);
  const writing = (async () => {
    while (!step.signal.aborted)
      await step.emit({ type: "note", note: { kind: "memo", name: "n", value: 1 }, durable: true });
  })();
  await eventually(async () => (await caller.get(engine, task)).seq > 10);
  expect((await caller.cancel(engine, task)).status.state).toBe("canceled");
  await writing;
});

test("a runtime's error fails the task with a safe reason, and the owner keeps the cause", async () => {
  const task = await caller.send(engine);
  await (await puppet.next(task)).fail(new Error("password is hunter2"));
  const failed = await caller.reach(engine, task, "failed");
  expect(JSON.stringify([failed.status, historyOf(failed), await updatesAfter(task)])).not.toContain(
    "hunter2",
  );
  expect(failed.stop).toEqual({ reason: "fault", cause: "password is hunter2" });
});

test("the task as of any event, with the events after it, adds up to the same task", async () => {
  const task = await caller.send(engine);
  await (
    await puppet.next(task)
  ).end(text("One "), { type: "progress", parts: [{ text: "Halfway" }] }, text("two"));
  const whole = await caller.reach(engine, task, "completed");
  for (let seq = 1; seq <= whole.seq; seq++) {
    expect(await engine.until(await engine.asOf(whole, seq), isAtRest, never)).toEqual(whole);
  }
});

test("a task knows its context's earlier tasks, but not another key's", async () => {
  const stranger = await seedCaller(core);
  for (const [who, words] of [
    [caller, "Mine"],
    [stranger, "Theirs"],
  ]) {
    const earlier = await who.send(engine, words, { contextId: "shared" });
    await (await puppet.next(earlier)).end();
  }
  const step = await puppet.next(await caller.send(engine, "Now", { contextId: "shared" }));
  expect(await step.input.earlierTasks()).toMatchObject([[{ message: { parts: [{ text: "Mine" }] } }]]);
  await step.end();
});

test("the memory of a context drops large files first, and then the oldest tasks", async () => {
  const file = { ...said(""), parts: [{ raw: "A".repeat(200_000), filename: "scan.png" }] };
  for (const message of [said("a".repeat(60_000)), said("b".repeat(60_000)), file]) {
    await (await puppet.next(await caller.send(engine, "", { message, contextId: "long" }))).end();
  }
  const step = await puppet.next(await caller.send(engine, "Now", { contextId: "long" }));
  const remembered = (await step.input.earlierTasks()).map(([{ message }]) =>
    textOf(message.parts).slice(0, 18),
  );
  expect(remembered).toEqual(["b".repeat(18), "[The file scan.png"]);
  await step.end();
});

test("a list pages through a key's visible tasks, latest status first", async () => {
  const lister = await seedCaller(core);
  const ids = [];
  for (const hidden of [false, true, false, false]) {
    const task = await lister.send(engine, "Hello", { hidden });
    await (await puppet.next(task)).end();
    await lister.reach(engine, task, "completed");
    if (!hidden) ids.unshift(task.origin.id);
  }
  const first = await engine.list({ keyId: lister.keyId, limit: 2 });
  const second = await engine.list({ keyId: lister.keyId, limit: 2, cursor: first.nextCursor });
  expect([...first.tasks, ...second.tasks].map(({ origin }) => origin.id)).toEqual(ids);
  expect([first.total, second.nextCursor]).toEqual([3, null]);
  await expect(engine.list({ keyId: lister.keyId, limit: 2, cursor: "junk" })).rejects.toMatchObject({
    code: "invalid",
  });
});
