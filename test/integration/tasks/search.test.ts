import { beforeAll, expect, test } from "vitest";
import { readUnindexed } from "@/server/tasks/search/read-unindexed";
import { writePassages } from "@/server/tasks/search/write-passages";
import { eventually, startBerth } from "@/test/support/berth";
import { filePart, host, modelRuntime } from "@/test/support/hosting";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

let berth, db, owner, model, echo, thinker;

beforeAll(async () => {
  // So long a lease leaves only the sweep at the start.
  berth = await startBerth({ BERTH_LEASE_SECONDS: 3600 });
  db = berth.services.db;
  owner = await signUp(berth.url);
  model = await startModelServer();
  echo = await host(owner, { kind: "module", name: "echo" });
  thinker = await host(owner, await modelRuntime(owner, model));
});

/** Takes what follows it out of the preview. */
const preamble = "Some words to begin with. ".repeat(12);

const found = async (q, filters = {}, { api } = owner) =>
  (await api.listTasks({ query: { q, ...filters } })).items.map(({ id }) => id);
const finds = (q, ...tasks) =>
  expect.poll(() => found(q), { timeout: 60_000, message: q }).toEqual(tasks.map(({ id }) => id));

test("finds a task by any message, question, answer or error", async () => {
  model.play(
    { toolCalls: [{ name: "ask_caller", input: { question: "Which harbour?" } }] },
    "Your berth is pontoon C",
    { status: 401, error: "The account is out of credit" },
  );
  const booking = await thinker.send(`${preamble}Book a mooring`);
  await finds("which harbour", booking);
  await thinker.send("Tobermory", { taskId: booking.id });
  const failed = await thinker.send("Anything");

  for (const q of ["a mooring", "BERMOR", "pontoon c"]) await finds(q, booking);
  for (const q of ["out of credit", failed.status.message.parts[0].text]) await finds(q, failed);
  expect(await found("pontoon d")).toEqual([]);
});

test("finds an answer while it streams, and across its chunks", async () => {
  const [more, finish] = [gate(), gate()];
  model.play({ text: ["The anchor", more, "age is sheltered", finish] });
  const task = await thinker.start("Where?");
  await finds("the anchor", task);
  more.open();
  await finds("anchorage is", task);
  expect(await thinker.inspect(task.id)).toMatchObject({ state: "working" });
  finish.open();
});

test("finds any script in any letter case, and takes no character for a wildcard", async () => {
  const task = await echo.send(`${preamble}ДОГОВОР 契約書 École 🚢 100% of "C:\\temp_1"\u0000\ud800 ζ`);
  for (const q of ["договор", "契約", "éCOLE", "🚢", "Ζ", "0%", "_", '"c:\\temp', "\u0000"])
    await finds(q, task);
  for (const q of ["договоры", "1_0", "100%temp", "' OR 1=1 --"]) expect(await found(q), q).toEqual([]);
});

test("finds text deep in a large message, and in its data", async () => {
  const lines = Array.from({ length: 5000 }, (_, i) => `Line ${i}.`).join("\n");
  const task = await echo.sendParts([
    { text: lines },
    { data: { vessel: "Hebridean", log: "-".repeat(40_000) } },
  ]);
  for (const q of ["line 4998. line 4999.", "hebridean"]) await finds(q, task);
});

test("pages through matches in the preview and beyond it, newest first and each once, within the filters and the workspace", async () => {
  const tasks = [];
  for (const text of ["Quay", `${preamble}quay`, `quay ${"x".repeat(5000)} quay`, `${preamble}QUAY`])
    tasks.unshift(await echo.send(text));
  await finds("quay", ...tasks);

  const first = await owner.api.listTasks({ query: { q: "quay", limit: 3 } });
  const rest = await owner.api.listTasks({ query: { q: "quay", limit: 3, cursor: first.nextCursor } });
  expect([...first.items, ...rest.items].map(({ id }) => id)).toEqual(tasks.map(({ id }) => id));
  expect(rest.nextCursor).toBeNull();
  expect(await found("quay", { contextId: tasks[0].contextId })).toEqual([tasks[0].id]);
  expect(await found("quay", { agentId: thinker.agent.id })).toEqual([]);
  expect(await found("quay", {}, await signUp(berth.url))).toEqual([]);
});

/** A task that has ended, as if its replica had died before indexing it. */
async function unindexed(parts) {
  const task = await echo.sendParts(parts);
  // It may be indexed whole and still be waiting for another look, which comes no later than the next task's.
  for (const { id } of [task, await echo.send("Next")]) {
    const { seq } = await echo.inspect(id);
    await eventually(() => db.passage.findFirst({ where: { taskId: id, seq } }));
  }
  await db.passage.deleteMany({ where: { taskId: task.id } });
  return task;
}

test("finds the start of the first message before it is indexed", async () => {
  const task = await unindexed([{ text: "Ärger im Hafen, ПОРТ 港" }]);
  for (const q of ["ärger IM", "AFEN", "порт", "港"]) expect(await found(q), q).toEqual([task.id]);
  expect(await found("örger im")).toEqual([]);
});

test("reads only the events that say something, without their files", async () => {
  const task = await unindexed([{ text: "Scan" }, filePart("0".repeat(3000))]);
  const [{ events }] = await readUnindexed(db, [task.id]);
  expect(JSON.parse(`[${events}]`).map(({ type }) => type)).toEqual(["message", "artifact"]);
  expect(events.length).toBeLessThan(1000);
});

test("of two replicas that index a task at once, one writes", async () => {
  const task = await unindexed([{ text: "Race" }]);
  const [read] = await readUnindexed(db, [task.id]);
  const write = (texts) => writePassages(db, [{ task: read, extension: { texts, tails: [] } }]);
  expect([await write(["A"]), await write(["B", "C"])]).toEqual([new Set([task.id]), new Set()]);
  expect(await db.passage.findMany({ where: { taskId: task.id } })).toMatchObject([{ text: "A" }]);
  expect(await readUnindexed(db, [task.id])).toEqual([]);
});

test("a task's passages go with it, and none is written for it afterwards", async () => {
  const [read] = await readUnindexed(db, [(await unindexed([{ text: "Doomed" }])).id]);
  const gone = await host(owner, { kind: "module", name: "echo" });
  const task = await gone.send(`${preamble}Flotsam`);
  await finds("flotsam", task);
  await owner.api.deleteAgent({ params: gone.agent });
  expect(await db.passage.count({ where: { taskId: task.id } })).toBe(0);
  const late = { task: { ...read, id: task.id }, extension: { texts: ["A"], tails: [] } };
  expect(await writePassages(db, [late])).toEqual(new Set());
});

test("the next start indexes what was left, however much it is, and past a broken event", async () => {
  const broken = await unindexed([{ text: "Broken" }]);
  await db.taskEvent.updateMany({
    where: { taskId: broken.id, seq: 2 },
    data: { body: '{"type":"message",' },
  });
  // Together they are more than one read takes.
  const parts = Array.from({ length: 20 }, () => ({ text: "Jetsam".padStart(30_000, "y") }));
  const large = await unindexed(parts);
  const small = await unindexed([{ text: `${preamble}Jetsam` }]);
  expect(await found("jetsam")).toEqual([]);

  await berth.stop();
  await startBerth(berth.settings);
  await finds("jetsam", small, large);
});
