import assert from "node:assert/strict";
import { query } from "../support/postgres";
import { newPostgresStore } from "../support/stores";
import { compare, conclude, figure, latencyOf } from "./measure";
import { startBerthSide } from "./sides";

/** Copies the one real task, with its events, ledger rows and fingerprint, back through the last days. */
const multiply = (copies: number) => `
  CREATE TEMP TABLE copies AS
    SELECT at, overlay(overlay(gen_random_uuid()::text PLACING '7' FROM 15) PLACING
      overlay(lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') PLACING '-' FROM 9 FOR 0) FROM 1)::uuid AS id
    FROM (SELECT now() - n * interval '1 second' AS at FROM generate_series(${copies}, 1, -1) n) times;
  SET session_replication_role = replica;
  INSERT INTO task_events SELECT c.id, e.seq, c.at, e.body, e.format FROM copies c, task_events e ORDER BY 1, 2;
  INSERT INTO sends SELECT md5(c.id::text), s.content_hash, c.id FROM copies c, sends s;
  INSERT INTO ledger SELECT overlay(c.id::text PLACING substr(l.id::text, 29) FROM 29)::uuid, replace(idempotency_key, task_id::text, c.id::text),
    workspace_id, agent_id, key_id, c.id, turn, step, kind, outcome, amount, input_tokens, output_tokens, estimated, c.at
    FROM copies c, ledger l;
  INSERT INTO tasks (id, context_id, created_at, status_at, workspace_id, agent_id, key_id, hidden, preview, state, seq, turn,
                     held, spent, input_tokens, output_tokens, unsettled, snapshot, snapshot_seq)
    SELECT c.id, gen_random_uuid(), c.at, c.at, workspace_id, agent_id, key_id, hidden, preview, state, seq, turn,
           held, spent, input_tokens, output_tokens, unsettled, snapshot, snapshot_seq FROM copies c, tasks;
  UPDATE task_counts SET visible = visible + ${copies}`;

async function startWith(postgresUrl: string, tasks: number) {
  const store = await newPostgresStore(postgresUrl);
  const berth = await startBerthSide(store);
  await berth.echo();
  for (const sql of [multiply(tasks - 1), "VACUUM ANALYZE", "CHECKPOINT"])
    await query(store.DATABASE_URL, sql);
  const rows = await query(store.DATABASE_URL, "SELECT id FROM tasks ORDER BY random() LIMIT 2000");

  async function list() {
    const { tasks: page, totalSize } = await berth.call("ListTasks", {});
    assert.ok(page.length === 50 && totalSize >= tasks);
  }
  return { SendMessage: berth.echo, GetTask: () => berth.get(rows.pop().id), ListTasks: list };
}

export async function scale(postgresUrl: string) {
  const sides = {
    "10,000 tasks": await startWith(postgresUrl, 10_000),
    "1,000,000 tasks": await startWith(postgresUrl, 1_000_000),
  };
  for (const method of ["SendMessage", "GetTask", "ListTasks"]) {
    const medians = await compare(`${method} by stored tasks, all of one key, median ms`, sides, (side) =>
      latencyOf(side[method]),
    );
    conclude(`${figure(medians["1,000,000 tasks"] / medians["10,000 tasks"])}× the time`);
  }
}
