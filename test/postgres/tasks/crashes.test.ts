/** Real worker processes, stopped at each point of a turn. */
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, runBerth, spawnBerth, startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { issueModelKey, prices } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { query } from "@/test/support/postgres";

const web = await startBerth({
  BERTH_ROLE: "web",
  BERTH_LEASE_SECONDS: 3,
  BERTH_MODULES_DIR: `${import.meta.dirname}/modules`,
});
const spawnWorker = () => spawnBerth({ ...web.settings, BERTH_ROLE: "worker", PORT: undefined });
const sql = (text, values?) => query(web.settings.DATABASE_URL, text, values);

const rest = gate();
const model = await startModelServer(({ lastText }) => ({
  text: lastText.startsWith("slow") ? ["Begun.", rest, " Ended."] : ["Whole."],
  usage: { input: 10, output: 20 },
}));
const callsFor = (text) => model.requests.filter(({ lastText }) => lastText === text).length;

const owner = await signUp(web.url);
const client = caller(await issueModelKey(owner, model));

const ledgerOf = async ({ id }) => (await owner.api.listLedger({ query: { taskId: id } })).items;
const netOf = async (task) => (await ledgerOf(task)).reduce((sum, entry) => sum + entry.amountMicroUsd, 0);
const reach = (who, { id }, state) =>
  eventually(() => who.getTask(id).then((task) => task.status.state === `TASK_STATE_${state}` && task));

async function startSlow(text) {
  const task = await client.start(text);
  await eventually(async () => answerOf(await client.getTask(task.id)) === "Begun.");
  return task;
}

describe("after a worker is killed", () => {
  const tasks = {};
  let staller;

  beforeAll(async () => {
    const worker = await spawnWorker();
    const stall = await owner.createAgent({
      runtime: { kind: "module", name: "stall" },
      priceMicroUsd: prices,
    });
    staller = caller(await owner.issueKey(stall.id));

    tasks.midStream = await startSlow("slow, killed");
    tasks.unread = await startSlow("slow, with a follow-up");
    await client.start("follow-up", { taskId: tasks.unread.id });
    tasks.betweenSteps = await staller.start("Go");
    await eventually(async () => (await netOf(tasks.betweenSteps)) === 50);

    // The statement that would finish a task now hangs, after the task's last charge has committed.
    await sql(`CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
               CREATE TRIGGER hang BEFORE UPDATE ON tasks FOR EACH ROW WHEN (NEW.state = 'completed') EXECUTE FUNCTION hang()`);
    tasks.beforeFinish = await client.start("charged");
    const hanging = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    await eventually(async () => (await sql(`SELECT ${hanging}`)).length === 1);

    await worker.kill("SIGSTOP");
    tasks.unclaimed = await client.start("unclaimed");
    await worker.kill("SIGKILL");
    await sql(`SELECT pg_terminate_backend(pid) ${hanging}; DROP TRIGGER hang ON tasks`);

    const successor = await spawnWorker();
    return () => successor.kill();
  });

  test("a task that it had not claimed simply runs", async () => {
    const task = await reach(client, tasks.unclaimed, "COMPLETED");
    expect(task.metadata.berth).toEqual({ receipt: expect.objectContaining({ costMicroUsd: 150 }) });
    expect(callsFor("unclaimed")).toBe(1);
  });

  test("a task in mid-stream fails for free, keeps its text, and its model is not called again", async () => {
    const task = await reach(client, tasks.midStream, "FAILED");
    expect([answerOf(task), await netOf(task), callsFor("slow, killed")]).toEqual(["Begun.", 0, 1]);
  });

  test("a task between two steps fails, and its first step is refunded", async () => {
    const task = await reach(staller, tasks.betweenSteps, "FAILED");
    expect(await ledgerOf(task)).toContainEqual(
      expect.objectContaining({ kind: "refund", amountMicroUsd: -50 }),
    );
    expect(await netOf(task)).toBe(0);
  });

  test("a task whose last step was charged completes, says that it was recovered, and is paid once", async () => {
    const task = await reach(client, tasks.beforeFinish, "COMPLETED");
    expect(task.metadata.berth.recovery).toEqual({
      recovered: true,
      mayBeIncomplete: true,
      decision: "finished",
    });
    expect([answerOf(task), await netOf(task), callsFor("charged")]).toEqual(["Whole.", 150, 1]);
  });

  test("a message that it had not read gets a turn of its own", async () => {
    const task = await reach(client, tasks.unread, "COMPLETED");
    expect([await netOf(task), callsFor("slow, with a follow-up"), callsFor("follow-up")]).toEqual([
      150, 1, 1,
    ]);
  });

  test("the owner can read what was found and decided, and the books are clean", async () => {
    const { items } = await owner.api.listRecoveries({ query: {} });
    const recoveryOf = ({ id }) => items.find(({ taskId }) => taskId === id);
    expect(items).toHaveLength(4);
    expect(recoveryOf(tasks.midStream)).toMatchObject({ decision: "failed", found: [] });
    expect(recoveryOf(tasks.betweenSteps)).toMatchObject({
      decision: "failed",
      found: [{ outcome: "continue" }],
    });
    expect(recoveryOf(tasks.beforeFinish).found[0]).toMatchObject({
      idempotencyKey: `${tasks.beforeFinish.id}:1:1`,
    });
    expect(await runBerth(["check"], web.settings)).toMatchObject({ code: 0 });
  });
});

test("a worker that is frozen past its lease writes nothing when it wakes", async () => {
  const frozen = await spawnWorker();
  const task = await startSlow("slow, frozen");
  await frozen.kill("SIGSTOP");
  await spawnWorker();
  await reach(client, task, "FAILED");
  const everything = async () => [
    await sql("SELECT * FROM task_events WHERE task_id = $1 ORDER BY seq", [task.id]),
    await ledgerOf(task),
  ];
  const before = await everything();

  // The rest of the answer is waiting in its socket when it wakes.
  rest.open();
  await eventually(() => model.requests.at(-1).finished);
  await frozen.kill("SIGCONT");
  await frozen.kill("SIGTERM");
  expect(await everything()).toEqual(before);
});
