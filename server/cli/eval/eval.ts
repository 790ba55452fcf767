import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type ApiClient, type InputOf } from "@/lib/api-client";
import { scoresOf, type Judge, type TestRun } from "@/lib/contracts/test-runs";
import { describeError, OperatorError } from "../../core/errors";
import { exitCodes, stopSignal } from "../exit";
import { findByHandle, withApi } from "../management-client";
import { createProgress, note, printResult, type OutputOptions } from "../output";
import { junitOf } from "./junit";
import { reportOf } from "./report";

interface Options extends OutputOptions {
  live?: boolean;
  draft?: boolean;
  judge?: string;
  junit?: string;
}

const pollMs = 250;
/** A run outlasts a restart of Berth, and so does the wait for it. */
const outageMs = 60_000;

async function findJudge(api: ApiClient, typed: string): Promise<Judge> {
  const [, handle, model] = /^([^/]+)\/(.+)$/.exec(typed) ?? [];
  if (!handle || !model)
    throw new OperatorError("--judge takes a provider's handle and a model, as in openai/gpt-5.");
  return { providerId: (await findByHandle(api.listProviders, "provider", handle)).id, model };
}

/** Says which real tools the run may call, before it does. */
const start = (api: ApiClient, input: InputOf<"startTestRun">) =>
  api.startTestRun({ ...input, onWarning: "refuse" }).catch((error) => {
    if (!(error instanceof ApiError) || error.warnings.length === 0) throw error;
    for (const warning of error.warnings) note(`Warning: ${warning}`);
    return api.startTestRun(input);
  });

async function untilEnded(api: ApiClient, started: TestRun): Promise<TestRun> {
  const progress = createProgress();
  let [run, seenAt, isStopped] = [started, Date.now(), false];
  void stopSignal().then(() => (isStopped = true));
  while (!run.hasEnded) {
    const scores = scoresOf(run).map(({ score }) => score);
    const done = scores.reduce((sum, { passed, failed, canceled }) => sum + passed + failed + canceled, 0);
    progress.show(`${done} of ${scores.length * run.cases.length} done`);
    await sleep(pollMs);
    try {
      run = await (isStopped ? api.cancelTestRun : api.getTestRun)({ params: run });
      seenAt = Date.now();
    } catch (error) {
      if (isStopped || (error instanceof ApiError && error.status < 500) || Date.now() > seenAt + outageMs)
        throw error;
    }
  }
  progress.clear();
  return run;
}

export async function evaluate(
  handle: string,
  { live, draft, judge, junit, ...output }: Options,
): Promise<void> {
  const { agent, run } = await withApi(async (api) => {
    const agent = await findByHandle(api.listAgents, "agent", handle);
    const only = live === draft ? undefined : live ? "live" : "draft";
    const body = { only, judge: judge ? await findJudge(api, judge) : undefined };
    return { agent, run: await untilEnded(api, await start(api, { params: agent, body })) };
  });
  printResult(output, run, reportOf(run));
  if (junit) {
    await writeFile(junit, junitOf(agent.handle, run)).catch((error) => {
      throw new OperatorError(`Cannot write ${junit}: ${describeError(error)}.`);
    });
  }
  // A draft is there to mend what the live version fails.
  const score = run.draft ?? run.live;
  if (!score || score.passed < score.total) process.exitCode = exitCodes.failed;
}
