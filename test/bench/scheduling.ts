import assert from "node:assert/strict";
import { claimRound } from "@/server/tasks/worker/claim";
import { Seats } from "@/server/tasks/worker/seats";
import { Slots } from "@/server/tasks/worker/slots";
import { eventually, openTestCore } from "../support/berth";
import { caller } from "../support/caller";
import { seedCaller, startEngine } from "../support/engine";
import { issueModelKey } from "../support/model-agent";
import { gate, startModelServer } from "../support/model-server";
import { signUp } from "../support/owner";
import { query } from "../support/postgres";
import { newPostgresStore } from "../support/stores";
import { compare, conclude, figure, latencyOf, medianOf, millisecondsOf } from "./measure";
import { startBerthSide } from "./sides";

export async function neighbours(postgresUrl: string) {
  const sides = {
    Alone: await startBerthSide(await newPostgresStore(postgresUrl)),
    "Beside 300 hanging": await startBerthSide(await newPostgresStore(postgresUrl)),
  };
  const held = gate();
  const model = await startModelServer(() => ({ text: [held, "At last"] }));
  const neighbour = caller(await issueModelKey(await signUp(sides["Beside 300 hanging"].url), model));
  for (let count = 0; count < 300; count++) await neighbour.start("Hang");
  await eventually(() => model.requests.length >= 90);

  const title = "A small task beside another workspace's hanging turns, one connection, median ms";
  const medians = await compare(title, sides, (side) => latencyOf(side.echo));
  const ratio = figure(medians["Beside 300 hanging"] / medians.Alone);
  conclude(`${ratio}× the time, while the neighbour ran ${model.requests.length} turns`);
  held.open();
}

/** Each of ten keys has one real task that waits, and copies of it. */
async function startQueue(postgresUrl: string, waiting: number) {
  const store = await newPostgresStore(postgresUrl);
  const core = await openTestCore(store);
  const engine = startEngine(core, { worker: false });
  for (let key = 0; key < 10; key++) await (await seedCaller(core)).send(engine);
  const sql = (text: string, values?) => query(store.DATABASE_URL, text, values);
  await sql(`
    CREATE TEMP TABLE copies AS SELECT gen_random_uuid() AS copy, t.* FROM tasks t, generate_series(2, ${waiting / 10});
    INSERT INTO tasks SELECT (jsonb_populate_record(NULL::tasks, to_jsonb(c) || jsonb_build_object('id', copy))).* FROM copies c;
    INSERT INTO task_events SELECT copy, e.seq, e.at, e.body, e.format FROM copies c JOIN task_events e ON e.task_id = c.id`);
  await sql("VACUUM ANALYZE");

  /** The tasks are put back afterwards, so that the queue keeps its length. */
  return async function claim() {
    let ids: string[];
    const ms = await millisecondsOf(async () => {
      const { claimed } = await claimRound(
        core.db,
        { id: "bench", leaseSeconds: 15 },
        { slots: new Slots(40), seats: new Seats(), isWeb: false },
      );
      ids = claimed.map(({ row }) => row.id);
    });
    assert.equal(ids.length, 10);
    await core.db.taskEvent.deleteMany({ where: { taskId: { in: ids }, seq: 3 } });
    const data = { state: "submitted", seq: 2, turn: 0, claimSeq: null, leaseUntil: null, dueAt: new Date() };
    await core.db.task.updateMany({ where: { id: { in: ids } }, data });
    return ms;
  };
}

export async function claims(postgresUrl: string) {
  const sides = {
    "100 waiting": await startQueue(postgresUrl, 100),
    "100,000 waiting": await startQueue(postgresUrl, 100_000),
  };
  const medians = await compare("A claim of ten tasks from ten keys, median ms", sides, (claim) =>
    medianOf(50, claim),
  );
  conclude(`${figure(medians["100,000 waiting"] / medians["100 waiting"])}× the time`);
}
