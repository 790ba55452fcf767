/**
 * Times the dashboard's queries over 100,000 tasks on PostgreSQL, and fails if a median reaches 300 ms.
 * `npm run bench:dashboard -- CHECKOUT` also times the release that is built there, on the same tasks, by turns.
 */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { cleanUp, eventually, freePort, launch, spawnBerth, untilReady } from "@/test/support/berth";
import { signUp, type Owner } from "@/test/support/owner";
import { query, startPostgres } from "@/test/support/postgres";
import { newPostgresStore } from "@/test/support/stores";

const taskCount = 100_000;
const budgetMs = 300;
const runs = 9;

/** Ordinary English for the answers, which are 200 to 3,000 characters of it each. */
const manual = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .map((name) => readFileSync(join("docs", name), "utf8"))
  .join(" ")
  .replace(/[^\w.,']+/g, " ");

/** One workspace's 28 days, written directly. Each task has a message, an answer and the two ledger rows of a priced one. */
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
  const [{ hasFormat }] = await query(
    databaseUrl,
    `SELECT to_regproc('stored_format') IS NOT NULL AS "hasFormat"`,
  );
  await query(
    databaseUrl,
    `INSERT INTO task_events (task_id, seq, at, body ${hasFormat ? ", format" : ""})
     SELECT id, e.seq, created_at, format('{"type":"%1$s","%1$s":{"parts":[{"text":%2$s}]}}', type, to_json(text))
       ${hasFormat ? ", 1" : ""}
     FROM tasks, LATERAL (SELECT substr(context_id, 9)::int AS n) _, LATERAL (VALUES
       (2, 'message', preview),
       (4, 'artifact', convert_from(substr($1::bytea, n * 7919 % (length($1::bytea) - 3000), 200 + n * 31 % 2800), 'UTF8')
         || CASE WHEN n = 1 THEN ' Moored at Tobermory. Договор 契約書' ELSE '' END)) e (seq, type, text)
     ORDER BY id, e.seq`,
    [Buffer.from(manual)],
  );
}

async function startRelease(checkout: string, store) {
  const settings = { ...store, PORT: await freePort(), BERTH_DASHBOARD: "off" };
  const url = `http://127.0.0.1:${settings.PORT}`;
  await untilReady(
    launch(process.execPath, [join(resolve(checkout), "dist/berth.js"), "start"], settings),
    url,
  );
  return url;
}

async function openWorkspace(url: string, databaseUrl: string) {
  const owner = await signUp(url);
  const keys = [];
  for (let agents = 0; agents < 5; agents++) {
    const { id } = await owner.createAgent();
    for (let each = 0; each < 4; each++) keys.push(await owner.issueKey(id));
  }
  await fill(databaseUrl, owner.workspaceId, keys);
  await query(databaseUrl, "VACUUM ANALYZE");
  return casesFor(owner, keys[0]);
}

/** A start indexes the tasks that it finds, as after an upgrade. Gives the seconds that this takes. */
async function index(settings): Promise<number> {
  await spawnBerth(settings);
  const start = performance.now();
  const count = "SELECT count(DISTINCT task_id)::int AS tasks FROM passages";
  await eventually(async () => (await query(settings.DATABASE_URL, count))[0].tasks === taskCount, {
    timeoutMs: 900_000,
    everyMs: 2000,
  });
  const seconds = Math.round((performance.now() - start) / 1000);
  await query(settings.DATABASE_URL, "VACUUM ANALYZE");
  return seconds;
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
    ["Search by a word of one answer", list({ q: "tobermory" }), 1],
    ["The same in Cyrillic", list({ q: "ДОГОВОР" }), 1],
    ["The same in two Chinese characters", list({ q: "契約" }), 1],
    ["Search by common words in an order that no task has", list({ q: "the ledger of the stream" }), 0],
    ["Search by three letters that no task has", list({ q: "qzx" }), 0],
    ["Search by a word of many answers", list({ q: "webhook" }), 50],
    ["The same, in one key's failed tasks", list({ q: "webhook", keyId: key.id, state: "failed" }), 50],
    ["Usage, 30 days", usage({ timeZone: "Europe/Paris" }), taskCount],
    ["Usage of one agent", usage({ agentId: key.agentId }), taskCount / 5],
    ["Ledger, first page", async () => (await api.listLedger()).items.length, 50],
  ] as const;
}

async function time(run: () => Promise<number>) {
  const start = performance.now();
  return { found: await run(), ms: Math.round(performance.now() - start) };
}

function summarize(times: number[]) {
  // The first run warms up.
  const sorted = times.slice(1).sort((a, b) => a - b);
  const median = sorted[runs >> 1];
  return { median, text: `${median} (${sorted[0]}–${sorted.at(-1)})` };
}

try {
  const [checkout] = process.argv.slice(2);
  const postgres = await startPostgres();
  const store = await newPostgresStore(postgres.url);
  // It runs no sweep, so that the next start finds all of the tasks still to be indexed.
  const first = await spawnBerth({ ...store, BERTH_ROLE: "web" });
  const cases = await openWorkspace(first.url, store.DATABASE_URL);
  await first.kill();
  const seconds = await index({ ...store, PORT: first.settings.PORT });
  const [{ size }] = await query(
    store.DATABASE_URL,
    "SELECT pg_size_pretty(pg_total_relation_size('passages')) AS size",
  );

  const oldStore = checkout && (await newPostgresStore(postgres.url));
  const oldCases =
    checkout && (await openWorkspace(await startRelease(checkout, oldStore), oldStore.DATABASE_URL));

  console.log(`${taskCount} tasks; ${cpus().length} × ${cpus()[0].model}; Node ${process.versions.node}`);
  console.log(`Indexed for search in ${seconds} s, into ${size}\n`);
  const printRow = (...cells) => console.log(`| ${cells.slice(0, checkout ? 4 : 2).join(" | ")} |`);
  printRow("Request", "Median and range, ms", "The release", "Ratio");
  printRow("---", "---", "---", "---");
  for (const [place, [name, run, expected]] of cases.entries()) {
    const [times, oldTimes] = [[], []];
    for (let i = 0; i <= runs; i++) {
      const { found, ms } = await time(run);
      assert.equal(found, expected, name);
      times.push(ms);
      // It is not held to the results, since it may not search the answers.
      if (oldCases) oldTimes.push((await time(oldCases[place][1])).ms);
    }
    const [now, then] = [summarize(times), summarize(oldTimes)];
    const isSlow = now.median >= budgetMs;
    printRow(
      name,
      isSlow ? `${now.text}, too slow` : now.text,
      then.text,
      (now.median / then.median).toFixed(2),
    );
    if (isSlow) process.exitCode = 1;
  }
} finally {
  await cleanUp();
}
