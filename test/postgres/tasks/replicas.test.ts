import { expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller, collect, streamedText, userMessage } from "@/test/support/caller";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startPostgres } from "@/test/support/postgres";
import { newPostgresStore } from "@/test/support/stores";
import { startDatabaseProxy } from "@/test/support/tcp-proxy";

// A server of its own, since one test takes it away.
const postgres = await startPostgres();
const store = await newPostgresStore(postgres.url);
const network = await startDatabaseProxy(store.DATABASE_URL);
const working = await startBerth({ ...store, BERTH_LOG_LEVEL: "silent" });
const web = await startBerth({
  ...store,
  BERTH_LOG_LEVEL: "silent",
  DATABASE_URL: network.url,
  BERTH_ROLE: "web",
});

const model = await startModelServer();
const owner = await signUp(working.url);
const key = await issueModelKey(owner, model);
const [here, there] = [caller(key, working.url), caller(key, web.url)];

async function startHeld(...rest) {
  const held = gate();
  model.play({ text: ["Begun.", held, ...rest] });
  const task = await here.start("Go");
  await eventually(async () => answerOf(await there.getTask(task.id)) === "Begun.");
  return { task, held };
}

async function subscribeThere(task) {
  const events = there.subscribe(task.id);
  const first = (await events.next()).value;
  return async () => streamedText([first, ...(await collect(events))]);
}

test("a subscription on another replica gets every event, also one of more than 8 KB", async () => {
  const large = "x".repeat(20_000);
  const { task, held } = await startHeld(large, " Ended.");
  const text = await subscribeThere(task);
  held.open();
  expect(await text()).toBe(`Begun.${large} Ended.`);
});

test("a cancel on another replica aborts the model call", async () => {
  const { task } = await startHeld(" Never.");
  await there.cancel(task.id);
  await eventually(() => model.requests[0].aborted);
  expect((await here.getTask(task.id)).status.state).toBe("TASK_STATE_CANCELED");
});

test("three turns through one replica, the other and the first again keep every artifact and message", async () => {
  const asking = (text, question) => ({ text, toolCalls: [{ name: "ask_caller", input: { question } }] });
  model.play(asking("One.", "A?"), asking("Two.", "B?"), "Three.");
  const { id: taskId } = await here.send("First");
  await there.send("Second", { taskId });
  const task = await here.send("Third", { taskId });
  expect(answerOf(task)).toBe("One.Two.Three.");
  expect(task.history.map(({ parts }) => parts[0].text)).toEqual(["First", "A?", "Second", "B?", "Third"]);
});

test("the same send, racing on both replicas, runs once", async () => {
  model.play("Once.");
  const message = userMessage("Go");
  const replies = await Promise.all(
    [here, there, here, there, here, there].map((each) => each.post("SendMessage", { message })),
  );
  const tasks = await Promise.all(replies.map(async (reply) => (await reply.json()).result.task));
  expect(new Set(tasks.map((task) => `${task.id} ${answerOf(task)}`))).toEqual(
    new Set([`${tasks[0].id} Once.`]),
  );
  expect(replies.filter(({ headers }) => headers.get("idempotent-replayed") === "true")).toHaveLength(5);
  expect(model.requests).toHaveLength(1);
});

test("a budget for five is kept by thirty sends spread over both replicas", async () => {
  const agent = await owner.createAgent({ priceMicroUsd: { perTask: 10 } });
  const small = await owner.issueKey(agent.id, { budgetMicroUsd: 59 });
  const tasks = await Promise.all(
    Array.from({ length: 30 }, (_, i) => caller(small, [working, web][i % 2].url).send("Go")),
  );
  const count = (state) => tasks.filter(({ status }) => status.state === state).length;
  expect([count("TASK_STATE_COMPLETED"), count("TASK_STATE_REJECTED")]).toEqual([5, 25]);
});

test.each(["silenceListeners", "cut"])(
  "a stream goes on after %s, and the replica listens again",
  async (fault) => {
    const { task, held } = await startHeld(" Ended.");
    const text = await subscribeThere(task);
    const broken = await eventually(() => network.listening()[0] ?? false);
    network[fault]();
    held.open();
    expect(await text()).toBe("Begun. Ended.");

    await eventually(() => network.listening().some((link) => link !== broken));
    const heard = [];
    const stop = web.services.tasks.onNotice((notice) => heard.push(notice.taskId));
    await eventually(async () => heard.includes((await here.send("Go")).id) || heard.length > 0);
    stop();
  },
);

test("while the database is away callers get 503, and a running turn and its stream outlast it", async () => {
  const { task, held } = await startHeld(" Ended.");
  const text = await subscribeThere(task);
  await postgres.stop();
  held.open();

  for (const [method, params] of [
    ["GetTask", { id: task.id }],
    ["SendMessage", { message: userMessage("Go") }],
    ["ListTasks", {}],
  ]) {
    const refused = await here.post(method, params);
    expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
  }
  expect((await fetch(`${working.url}/api/ready`)).status).toBe(503);

  await postgres.start();
  expect(await text()).toBe("Begun. Ended.");
  expect((await here.send("Again")).status.state).toBe("TASK_STATE_COMPLETED");
});
