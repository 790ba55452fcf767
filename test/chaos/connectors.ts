import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tempDir } from "../support/berth";
import { spawnConnector, startLine } from "../support/connector";
import { prices } from "../support/model-agent";
import type { Owner } from "../support/owner";
import type { Job } from "./callers";

const modes = ["fail", "resume"] as const;

/** These must lose no worker. */
export const gentleFaults = ["cut a connector", "deploy a connector"];
export const connectorFaults = ["kill a connector", "freeze a connector", ...gentleFaults];

/** An agent for each `onCrash`, each with two connectors behind a balancer, and the things that can befall them. */
export async function startConnectors(owner: Owner, urls: string[], lease: number) {
  const witness = join(tempDir(), "witness");
  writeFileSync(witness, "");
  const keys = {};
  const places = [];
  let picks = 0;

  for (const onCrash of modes) {
    const agent = await owner.createAgent({ runtime: { kind: "connected" }, priceMicroUsd: prices, onCrash });
    const { token } = await owner.api.createConnectorToken({ params: agent, body: { name: "Chaos" } });
    keys[onCrash] = await owner.issueKey(agent.id, { requestsPerMinute: null, budgetMicroUsd: 1e12 });
    for (const index of [0, 1]) {
      const line = await startLine(() => urls[picks++ % urls.length]);
      const start = () =>
        spawnConnector(line.url, token, [`${import.meta.dirname}/durable-agent.mjs`, "--turns", "4"], {
          WITNESS: witness,
        });
      places.push({ index, line, start, connector: await start() });
    }
  }

  /** A fault befalls one connector of each agent. */
  const atBoth = (fault) => (victim: number) =>
    Promise.all(places.filter(({ index }) => index === victim % 2).map(fault));

  const faults = {
    "kill a connector": atBoth(async (place) => {
      await place.connector.kill("SIGKILL");
      place.connector = await place.start();
    }),
    "freeze a connector": atBoth(async ({ connector }) => {
      await connector.kill("SIGSTOP");
      await sleep(lease * 3000);
      await connector.kill("SIGCONT");
    }),
    "cut a connector": atBoth(({ line }) => line.cut()),
    "deploy a connector": atBoth(async (place) => {
      const old = place.connector;
      place.connector = await place.start();
      await old.kill("SIGTERM");
    }),
  };

  /** A `once` may begin again only for an agent that resumes, with the same key, and never after it has finished. */
  function audit(jobs: Job[]) {
    const byPrompt = new Map(jobs.map((job) => [job.prompt, job]));
    const onces = new Map();
    for (const line of readFileSync(witness, "utf8").split("\n").filter(Boolean)) {
      const { prompt, piece, isFinished, ...entry } = JSON.parse(line);
      const name = `${prompt}: the once of piece ${piece}`;
      const once = onces.get(name) ?? { job: byPrompt.get(prompt), starts: [], finishedAt: Infinity };
      if (isFinished) once.finishedAt = Math.min(once.finishedAt, entry.at);
      else once.starts.push(entry);
      onces.set(name, once);
    }
    const breaches = [...onces].flatMap(([name, { job, starts, finishedAt }]) =>
      [
        starts.some(({ at }) => at > finishedAt) && `${name} ran again after it had finished`,
        starts.length > 1 && job.onCrash === "fail" && `${name} ran ${starts.length} times`,
        new Set(starts.map(({ idempotencyKey }) => idempotencyKey)).size > 1 && `${name} had two keys`,
      ].filter(Boolean),
    );
    const dead = places.filter(({ connector }) => connector.child.exitCode !== null);
    return {
      onces: {
        run: onces.size,
        interrupted: [...onces.values()].filter(({ starts }) => starts.length > 1).length,
      },
      breaches: [
        ...breaches,
        ...dead.map(({ connector }) => `A connector died by itself: ${connector.output().slice(-1000)}`),
      ],
    };
  }

  return { keys, faults, audit };
}
