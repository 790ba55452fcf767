/** Holds what the callers and the model saw against what Berth has stored. */
import { runBerth } from "../support/berth";
import { answerOf, type Caller } from "../support/caller";
import { prices } from "../support/model-agent";
import type { ModelRequest } from "../support/model-server";
import { query } from "../support/postgres";
import { answerFor, type Job } from "./callers";

export const tally = (names: string[]) =>
  names.reduce(
    (counts, name) => Object.assign(counts, { [name]: (counts[name] ?? 0) + 1 }),
    {} as Record<string, number>,
  );

async function auditJob(job: Job, client: Caller, books): Promise<string[]> {
  if (!job.taskId) return [...job.problems, "it was never acknowledged"];
  const task = await client.getTask(job.taskId).catch(() => undefined);
  if (!task) return ["it is lost"];

  const { net = 0, pricesPaid = 0 } = books.get(job.taskId) ?? {};
  const completed = task.status.state === "TASK_STATE_COMPLETED";
  return [
    ...job.problems,
    task.status.state !== job.state && `its caller saw ${job.state}, but it is ${task.status.state}`,
    answerOf(task) !== job.text && "what its caller got does not add up to the stored artifact",
    completed && answerOf(task) !== answerFor(job.prompt).join("") && "it completed without the whole answer",
    pricesPaid !== Number(completed) &&
      `it is ${task.status.state}, and its price was paid ${pricesPaid} times`,
    task.metadata?.berth.receipt?.costMicroUsd !== net && "its receipt differs from the ledger",
    task.status.state === "TASK_STATE_FAILED" &&
      !task.metadata.berth.recovery &&
      "it failed, though no worker was lost",
  ].filter(Boolean);
}

export async function audit(jobs: Job[], calls: ModelRequest[], client: Caller, store): Promise<string[]> {
  const sql = (text: string) => query(store.DATABASE_URL, text);
  const rows = await sql(`
    SELECT task_id, sum(amount)::int AS net, count(*) FILTER (WHERE step IS NULL AND amount = ${prices.perTask})::int AS "pricesPaid"
    FROM ledger GROUP BY task_id`);
  const books = new Map(rows.map((row) => [row.task_id, row]));

  const breaches = [];
  for (const job of jobs) {
    breaches.push(
      ...(await auditJob(job, client, books)).map((problem) => `${job.prompt} (${job.taskId}): ${problem}`),
    );
  }
  for (const [prompt, count] of Object.entries(tally(calls.map(({ lastText }) => lastText)))) {
    if (count > 1) breaches.push(`${prompt}: the model was called ${count} times`);
  }
  const [{ stored }] = await sql("SELECT count(*)::int AS stored FROM tasks");
  if (stored !== jobs.length) breaches.push(`${jobs.length} sends made ${stored} tasks`);

  const late = await sql(`
    SELECT DISTINCT e.task_id FROM task_events e JOIN tasks t ON t.id = e.task_id
    WHERE e.seq < t.seq AND e.body::json ->> 'state' IN ('completed', 'failed', 'canceled', 'rejected')`);
  breaches.push(...late.map((row) => `${row.task_id}: it was written to after its end`));

  const check = await runBerth(["check"], store);
  if (check.code !== 0) breaches.push(`berth check: ${check.stdout}${check.stderr}`);
  return breaches;
}
