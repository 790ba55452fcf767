/** Holds what the callers and the model saw against what Berth has stored. */
import { runBerth } from "../support/berth";
import { answerOf, type Caller } from "../support/caller";
import { prices } from "../support/model-agent";
import type { ModelRequest } from "../support/model-server";
import { query } from "../support/postgres";
import { answerFor, callOf, usage, type Job } from "./callers";

export const tally = (names: string[]) =>
  names.reduce(
    (counts, name) => Object.assign(counts, { [name]: (counts[name] ?? 0) + 1 }),
    {} as Record<string, number>,
  );

const callCost = usage.input + 2 * usage.output;

async function auditJob(job: Job, client: Caller, books): Promise<string[]> {
  if (!job.taskId) return [...job.problems, "it was never acknowledged"];
  const task = await client.getTask(job.taskId).catch(() => undefined);
  if (!task) return ["it is lost"];

  const { net, pricesPaid, children, childrenCompleted } = books.get(job.taskId);
  const completed = task.status.state === "TASK_STATE_COMPLETED";
  const calls = job.isConnected ? 0 : /^(ask|delegate)/.test(job.prompt) ? 2 : 1;
  const due = prices.perTask + calls * callCost + childrenCompleted * (prices.perTask + callCost);
  return [
    ...job.problems,
    task.status.state !== job.state && `its caller saw ${job.state}, but it is ${task.status.state}`,
    answerOf(task) !== job.text && "what its caller got does not add up to the stored artifact",
    completed &&
      answerOf(task) !== answerFor(job.prompt).join("") &&
      "it completed without the whole answer, once",
    completed && net !== due && `it completed for ${net}, and not for ${due}`,
    pricesPaid !== Number(completed) &&
      `it is ${task.status.state}, and its price was paid ${pricesPaid} times`,
    task.metadata?.berth.receipt?.costMicroUsd !== net && "its receipt differs from the ledger",
    task.history[0].parts[1]?.raw !== job.file && "its file did not come back",
    children > 1 && `its child was started ${children} times`,
    task.status.state === "TASK_STATE_FAILED" &&
      !task.metadata.berth.recovery &&
      "it failed, though no worker was lost",
  ].filter(Boolean);
}

/** A call may come again only for an agent that resumes, and once for each worker that its task has lost. */
function auditCalls(jobs: Job[], calls: ModelRequest[], books): string[] {
  const byPrompt = new Map(jobs.map((job) => [job.prompt, job]));
  const counts = tally(calls.map((call) => JSON.stringify(callOf(call))));
  return Object.entries(counts).flatMap(([call, count]) => {
    const job = byPrompt.get(JSON.parse(call).prompt.replace("child of ", ""));
    const allowed = 1 + (job.onCrash === "resume" ? (books.get(job.taskId)?.losses ?? 0) : 0);
    return count > allowed ? `${call}: the model was called ${count} times` : [];
  });
}

/** A worker is lost between its last write and a lease before the recovery. Only a violent fault may be to blame. */
async function auditLosses(sql, { violence, leaseSeconds }: Run): Promise<string[]> {
  const losses = await sql(`
    SELECT r.task_id, r.at AS recovered_at, w.at AS written_at FROM task_events r,
      LATERAL (SELECT at FROM task_events WHERE task_id = r.task_id AND seq < r.seq ORDER BY seq DESC LIMIT 1) w
    WHERE starts_with(r.body, '{"type":"recovered"')`);
  return losses
    .filter((loss) =>
      violence.every(
        ({ from, to }) => to < loss.written_at - 500 || from > loss.recovered_at - leaseSeconds * 700,
      ),
    )
    .map(
      (loss) => `${loss.task_id}: it lost its worker with no fault at the time but a planned stop, if any`,
    );
}

/** The task's events and its children's, since the database goes with the run. */
async function logOf(sql, taskId: string): Promise<string> {
  const events = await sql(`
    SELECT concat_ws(' ', e.at, right(e.task_id::text, 6), e.seq, left(e.body, 200)) AS line
    FROM tasks t JOIN task_events e ON e.task_id = t.id
    WHERE '${taskId}' IN (t.id, t.parent_id) ORDER BY e.at, e.seq`);
  return events.map(({ line }) => `\n  ${line}`).join("");
}

interface Run {
  store;
  leaseSeconds: number;
  /** When each fault that may cost a worker began and ended. */
  violence: { from: number; to: number }[];
  clientFor(job: Job): Caller;
}

export async function audit(jobs: Job[], calls: ModelRequest[], run: Run) {
  const { store } = run;
  const sql = (text: string) => query(store.DATABASE_URL, text);
  const rows = await sql(`
    SELECT t.id, cardinality(f.ids) - 1 AS children,
      (SELECT count(*)::int FROM tasks WHERE parent_id = t.id AND state = 'completed') AS "childrenCompleted",
      (SELECT coalesce(sum(amount), 0)::int FROM ledger WHERE task_id = ANY (f.ids)) AS net,
      (SELECT count(*)::int FROM ledger WHERE task_id = t.id AND step IS NULL AND outcome = 'complete') AS "pricesPaid",
      (SELECT count(*)::int FROM recoveries WHERE task_id = ANY (f.ids)) AS losses
    FROM tasks t, LATERAL (SELECT t.id || ARRAY(SELECT id FROM tasks WHERE parent_id = t.id) AS ids) f
    WHERE parent_id IS NULL`);
  const books = new Map(rows.map((row) => [row.id, row]));

  const breaches = [...auditCalls(jobs, calls, books), ...(await auditLosses(sql, run))];
  for (const job of jobs) {
    const problems = await auditJob(job, run.clientFor(job), books);
    if (problems.length === 0) continue;
    const log = job.taskId ? await logOf(sql, job.taskId) : "";
    breaches.push(`${job.prompt} (${job.taskId}): ${problems.join("; ")}${log}`);
  }
  const hit = jobs.filter(
    (job) =>
      job.onCrash === "resume" && books.get(job.taskId)?.losses > 0 && job.state !== "TASK_STATE_CANCELED",
  );
  const resumed = {
    hit: hit.length,
    completed: hit.filter(({ state }) => state === "TASK_STATE_COMPLETED").length,
  };
  if (resumed.completed < 0.99 * resumed.hit)
    breaches.push(`Of ${resumed.hit} tasks that were to resume, only ${resumed.completed} completed`);

  if (books.size !== jobs.length) breaches.push(`${jobs.length} sends made ${books.size} tasks`);

  const late = await sql(`
    SELECT DISTINCT e.task_id FROM task_events e JOIN tasks t ON t.id = e.task_id
    WHERE e.seq < t.seq AND e.body::json ->> 'state' IN ('completed', 'failed', 'canceled', 'rejected')
      -- What may follow the end is the settling of its children, and a child's refund.
      AND EXISTS (SELECT FROM task_events later WHERE later.task_id = t.id AND later.seq > e.seq
                  AND later.body::json ->> 'type' NOT IN ('child', 'settled', 'refunded'))`);
  breaches.push(...late.map((row) => `${row.task_id}: it was written to after its end`));

  const check = await runBerth(["check"], store);
  if (check.code !== 0) breaches.push(`berth check: ${check.stdout}${check.stderr}`);
  return { resumed, breaches };
}
