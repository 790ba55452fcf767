import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { cleanUp, eventually } from "../support/berth";
import { caller } from "../support/caller";
import { modelRuntime } from "../support/hosting";
import { prices } from "../support/model-agent";
import { startModelServer } from "../support/model-server";
import { signUp } from "../support/owner";
import { query } from "../support/postgres";
import { audit, tally } from "./audit";
import { createCallers, script, type Job } from "./callers";
import { startCluster } from "./cluster";
import { connectorFaults, gentleFaults, startConnectors } from "./connectors";

const concurrentCallers = 24;
const styles = ["stream", "block", "stream", "poll", "ask", "delegate", "cancel", "file", "stream"];
const planned = "rolling restart";
const gentle = [planned, ...gentleFaults];
const serverKinds = ["kill -9", "freeze", "cut connections", "database restart", "database crash", planned];
export const allKinds = [...serverKinds, ...connectorFaults];

/** Every kind comes once before any comes again. The seed settles their order, their victims and their spacing. */
function planFaults(seed: number, count: number, kinds: string[]) {
  const round = fc.shuffledSubarray(kinds, { minLength: kinds.length });
  const order = fc.sample(fc.noBias(round), { seed, numRuns: count }).flat();
  const details = fc.record({ replica: fc.nat(2), pauseMs: fc.integer({ min: 500, max: 2000 }) });
  return fc
    .sample(fc.noBias(details), { seed, numRuns: count })
    .map((each, i) => ({ kind: order[i], ...each }));
}

/** A key at a model agent that has a child agent, both priced. */
async function issueKey(owner, runtime, onCrash) {
  const fields = { priceMicroUsd: prices, onCrash };
  const child = await owner.createAgent({ ...fields, name: "Child", runtime });
  const agent = await owner.createAgent({ ...fields, runtime: { ...runtime, delegateAgentIds: [child.id] } });
  return owner.issueKey(agent.id, { requestsPerMinute: null, budgetMicroUsd: 1e12 });
}

/** Keeps callers busy until there have been at least this many tasks and faults, and then audits the result. */
export async function runChaos({ seed, tasks, faults, kinds = serverKinds, say = (_line: string) => {} }) {
  // Where no worker is meant to be lost, a slow machine must not lose one either.
  const leaseSeconds = kinds.every((kind) => gentle.includes(kind)) ? 15 : 3;
  const cluster = await startCluster(leaseSeconds);
  const model = await startModelServer(script);
  const owner = await signUp(cluster.urls[0]);
  const runtime = await modelRuntime(owner, model);
  const keys = {
    fail: await issueKey(owner, runtime, "fail"),
    resume: await issueKey(owner, runtime, "resume"),
  };
  const hasConnectors = kinds.some((kind) => connectorFaults.includes(kind));
  const connectors = hasConnectors ? await startConnectors(owner, cluster.urls, leaseSeconds) : undefined;
  let picks = 0;
  const clientFor = (job: Job) =>
    caller(
      (job.isConnected ? connectors.keys : keys)[job.onCrash],
      cluster.urls[picks++ % cluster.urls.length],
    );
  const callers = createCallers(clientFor);

  const violence = [];
  const jobs: Job[] = [];
  const plan = planFaults(seed, faults, kinds);
  let calm = false;

  async function keepCalling() {
    while (!calm || jobs.length < tasks) {
      const style = styles[jobs.length % styles.length];
      const onCrash = jobs.length % 2 ? "resume" : "fail";
      const isConnected = hasConnectors && /stream|block|poll|cancel/.test(style) && jobs.length % 5 > 2;
      const job: Job = { prompt: `${style} ${jobs.length}`, onCrash, isConnected, resumes: 0, problems: [] };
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
      const from = Date.now();
      await { ...cluster.faults, ...connectors?.faults }[kind](replica);
      if (!gentle.includes(kind)) violence.push({ from, to: Date.now() });
    }
  }

  try {
    await Promise.all([
      keepBreaking().finally(() => (calm = true)),
      ...Array.from({ length: concurrentCallers }, keepCalling),
    ]);
    for (const url of cluster.urls) await eventually(() => caller(keys.fail, url).getTask(jobs[0].taskId));
    const { resumed, breaches } = await audit(jobs, model.requests, {
      ...cluster,
      leaseSeconds,
      violence,
      clientFor,
    });
    const ofConnectors = connectors?.audit(jobs);
    const column = async (sql: string) =>
      (await query(cluster.store.DATABASE_URL, sql)).map(({ name }) => name);
    return {
      tasks: jobs.length,
      faults: tally(plan.map(({ kind }) => kind)),
      states: tally(await column("SELECT state AS name FROM tasks WHERE parent_id IS NULL")),
      recoveries: tally(await column("SELECT decision AS name FROM recoveries")),
      handOvers: (await column(`SELECT seq AS name FROM task_events WHERE body = '{"type":"queued"}'`))
        .length,
      resumed,
      modelCalls: model.requests.length,
      onces: ofConnectors?.onces,
      resumedStreams: jobs.filter(({ resumes }) => resumes > 0).length,
      breaches: [
        ...cluster.dead().map((replica) => `A replica died by itself: ${replica.output().slice(-1000)}`),
        ...cluster.errors(),
        ...breaches,
        ...(ofConnectors?.breaches ?? []),
      ],
    };
  } finally {
    await cleanUp();
  }
}
