import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { cleanUp, eventually } from "../support/berth";
import { caller } from "../support/caller";
import { issueModelKey } from "../support/model-agent";
import { startModelServer } from "../support/model-server";
import { signUp } from "../support/owner";
import { query } from "../support/postgres";
import { audit, tally } from "./audit";
import { createCallers, script, type Job } from "./callers";
import { startCluster } from "./cluster";

const concurrentCallers = 24;
const styles = ["stream", "block", "stream", "poll", "ask", "stream", "cancel"];
const violent = ["kill -9", "freeze", "cut connections", "database restart", "database crash"];

/** Every kind comes once before any comes again. The seed settles their order, their victims and their spacing. */
function planFaults(seed: number, count: number, kinds: string[]) {
  const round = fc.shuffledSubarray(kinds, { minLength: kinds.length });
  const order = fc.sample(fc.noBias(round), { seed, numRuns: count }).flat();
  const details = fc.record({ replica: fc.nat(2), pauseMs: fc.integer({ min: 500, max: 2000 }) });
  return fc
    .sample(fc.noBias(details), { seed, numRuns: count })
    .map((each, i) => ({ kind: order[i], ...each }));
}

/** Keeps callers busy until there have been at least this many tasks and faults, and then audits the result. */
export async function runChaos({ seed, tasks, faults, kinds = violent, say = (_line: string) => {} }) {
  // Where no worker is meant to be lost, a slow machine must not lose one either.
  const cluster = await startCluster(kinds === violent ? {} : { lease: 15 });
  const model = await startModelServer(script);
  const key = await issueModelKey(await signUp(cluster.urls[0]), model, { budgetMicroUsd: 1e12 });
  const clients = cluster.urls.map((url) => caller(key, url));
  let picks = 0;
  const callers = createCallers(() => clients[picks++ % clients.length]);

  const jobs: Job[] = [];
  const plan = planFaults(seed, faults, kinds);
  let calm = false;

  async function keepCalling() {
    while (!calm || jobs.length < tasks) {
      const style = styles[jobs.length % styles.length];
      const job = { prompt: `${style} ${jobs.length}`, resumes: 0, problems: [] };
      jobs.push(job);
      await callers[style](job).catch((error) => job.problems.push(error.message));
    }
  }

  async function keepBreaking() {
    for (const [index, { kind, replica, pauseMs }] of plan.entries()) {
      await sleep(pauseMs);
      // Faults keep pace with the load, so that they are spread over the whole run.
      await eventually(() => jobs.length >= (tasks * index) / faults, { timeoutMs: 300_000 });
      say(`Fault ${index + 1} of ${faults}, after ${jobs.length} tasks: ${kind}`);
      await cluster.faults[kind](replica);
    }
  }

  try {
    await Promise.all([
      keepBreaking().finally(() => (calm = true)),
      ...Array.from({ length: concurrentCallers }, keepCalling),
    ]);
    await eventually(() => clients[0].getTask(jobs[0].taskId));
    const column = async (sql: string) =>
      (await query(cluster.store.DATABASE_URL, sql)).map(({ name }) => name);
    return {
      tasks: jobs.length,
      faults: tally(plan.map(({ kind }) => kind)),
      states: tally(await column("SELECT state AS name FROM tasks")),
      recoveries: tally(await column("SELECT decision AS name FROM recoveries")),
      modelCalls: model.requests.length,
      resumedStreams: jobs.filter(({ resumes }) => resumes > 0).length,
      breaches: [
        ...cluster.dead().map((replica) => `A replica died by itself: ${replica.output().slice(-1000)}`),
        ...cluster.errors(),
        ...(await audit(jobs, model.requests, clients[0], cluster.store)),
      ],
    };
  } finally {
    await cleanUp();
  }
}
