/** Times the dashboard's queries over 100,000 tasks on PostgreSQL, and fails if a median reaches 300 ms. */
import assert from "node:assert/strict";
import { cpus } from "node:os";
import { cleanUp, spawnBerth } from "@/test/support/berth";
import { signUp, type Owner } from "@/test/support/owner";
import { query, startPostgres } from "@/test/support/postgres";
import { newPostgresStore } from "@/test/support/stores";

const taskCount = 100_000;
const budgetMs = 300;
const runs = 9;

/** One workspace's 28 days, written directly. Each task has the two ledger rows of a priced one. */
async function fill(databaseUrl: string, workspaceId: string, keys: { id: string; agentId: string }[]) {
  const idAt = (time: string) =>
    `(lpad(to_hex((extract(epoch FROM ${time}) * 1000)::bigint), 12, '0') || '7000a' || left(md5(random()::text), 15))::uuid`;
  await query(
    databaseUrl,
    `INSERT INTO tasks (id, workspace_id, agent_id, key_id, context_id, hidden, preview, state, status_at, seq, turn,
       held, spent, input_tokens, output_tokens, unsettled, snapshot, snapshot_seq, created_at)
     SELECT ${idAt("at")}, $1, ($2::uuid[])[k], ($3::uuid[])[k], 'context-' || n, false,
       'Order ' || n || ': ' || repeat('please review the attached terms and say what is missing. ', 3),
       CASE WHEN n % 50 = 0 THEN 'failed' WHEN n = 1 THEN 'canceled' ELSE 'completed' END,
       at + interval '2 seconds', 7, 1, 0, 1500, 400, 200, false, repeat(md5(n::text), 30), 7, at
     FROM generate_series(1, $4::int) n,
       LATERAL (SELECT now() - interval '28 days' * (1 - n / ($4 + 1.0)) AS at, n % cardinality($3::uuid[]) + 1 AS k) _`,
    [workspaceId, keys.map(({ agentId }) => agentId), keys.map(({ id }) => id), taskCount],
  );
  await query(
    databaseUrl,
    `INSERT INTO ledger (id, idempotency_key, workspace_id, agent_id, key_id, task_id, turn, step, kind, outcome,
       amount, input_tokens, output_tokens, estimated, created_at)
     SELECT ${idAt("status_at")}, id || suffix, workspace_id, agent_id, key_id, id, 1, step, 'charge', 'complete',
       750, 200, 100, false, status_at
     FROM tasks, (VALUES (':1:1', 1), ('', NULL)) AS entry (suffix, step)`,
  );
  await query(databaseUrl, "VACUUM ANALYZE");
}

async function casesFor({ api }: Owner, key: { id: string; agentId: string }) {
  const list = (query) => async () => (await api.listTasks({ query })).items.length;
  const [oldest] = (await api.listTasks({ query: { contextId: "context-1" } })).items;
  const [early] = (await api.listTasks({ query: { contextId: "context-101" } })).items;
  const usage = (query) => async () => (await api.getUsage({ query })).total.tasks;
  // Each with the number of results that it must find. Those that find one search the whole workspace for it.
  return [
    ["List, first page", list({}), 50],
    ["List, a page near the end", list({ cursor: early.id }), 50],
    ["Filter by agent and state", list({ agentId: key.agentId, state: "failed" }), 50],
    ["Filter by key", list({ keyId: key.id }), 50],
    ["Filter by a rare state", list({ state: "canceled" }), 1],
    ["Filter by context", list({ contextId: "context-1" }), 1],
    ["Filter by time", list({ to: early.createdAt }), 50],
    ["Search by id", list({ q: oldest.id }), 1],
    ["Search by part of an id", list({ q: oldest.id.slice(-10) }), 1],
    ["Search by text", list({ q: "ORDER 1:" }), 1],
    ["Usage, 30 days", usage({ timeZone: "Europe/Paris" }), taskCount],
    ["Usage of one agent", usage({ agentId: key.agentId }), taskCount / 5],
    ["Ledger, first page", async () => (await api.listLedger()).items.length, 50],
  ] as const;
}

async function time(run: () => Promise<number>, expected: number): Promise<number[]> {
  const times = [];
  for (let i = 0; i <= runs; i++) {
    const start = performance.now();
    assert.equal(await run(), expected);
    times.push(Math.round(performance.now() - start));
  }
  // The first run warms up.
  return times.slice(1).sort((a, b) => a - b);
}

try {
  const store = await newPostgresStore((await startPostgres()).url);
  const owner = await signUp((await spawnBerth(store)).url);
  const keys = [];
  for (let agents = 0; agents < 5; agents++) {
    const { id } = await owner.createAgent();
    for (let each = 0; each < 4; each++) keys.push(await owner.issueKey(id));
  }
  await fill(store.DATABASE_URL, owner.workspaceId, keys);

  console.log(`${taskCount} tasks; ${cpus().length} × ${cpus()[0].model}; Node ${process.versions.node}\n`);
  console.log("| Request | Median, ms | Range, ms |\n| --- | --- | --- |");
  for (const [name, run, expected] of await casesFor(owner, keys[0])) {
    const times = await time(run, expected);
    const median = times[runs >> 1];
    console.log(
      `| ${name} | ${median}${median < budgetMs ? "" : " (too slow)"} | ${times[0]}–${times.at(-1)} |`,
    );
    if (median >= budgetMs) process.exitCode = 1;
  }
} finally {
  await cleanUp();
}
