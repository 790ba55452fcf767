/** Moves the open trials on, a few of each run at a time. Every worker does, and a task's news only hurries it. */
import { isAtRest } from "@/lib/task-state";
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { isDatabaseAway, isDeadlock } from "../core/database-errors";
import { BerthError, describeError, type ErrorCode } from "../core/errors";
import { startLoop, type Loop } from "../core/loop";
import { include, Overtaken, Trial, type TrialDeps } from "./trial";

const trialsAtOnce = 4;

/** These say that something else has happened first, or that a later try may work. */
const passing: ErrorCode[] = [
  "rate-limited",
  "unavailable",
  "task-not-cancelable",
  "task-ended",
  "task-not-found",
];

const isPassing = (error: unknown) =>
  error instanceof Overtaken ||
  isDatabaseAway(error) ||
  isDeadlock(error) ||
  (error instanceof BerthError && passing.includes(error.code));

async function cancelRun(deps: TrialDeps, actor: Actor, runId: string): Promise<void> {
  const { db } = deps;
  const where = { id: runId, workspaceId: actor.workspaceId };
  const { agentId, agent } =
    (await db.testRun.findUnique({ where, include: { agent: true } })) ?? noSuch("test run");
  // The last first, so that no waiting trial starts in the place of one that is stopped.
  const findOpen = () =>
    db.testResult.findFirst({ where: { runId, verdict: null }, orderBy: { id: "desc" }, include });
  if (await findOpen()) await audit(db, actor, "test-run.cancel", runId, { agentId, agentName: agent.name });
  for (let row; (row = await findOpen());) {
    await new Trial(deps, row)
      .end("canceled", [])
      .catch((error) => (isPassing(error) && !isDatabaseAway(error)) || Promise.reject(error));
  }
}

export function createTestRunner(deps: TrialDeps) {
  const { db, log, tasks } = deps;
  const stopping = new AbortController();
  const moving = new Map<string, Promise<unknown>>();
  /** By trial, the tasks that it waited for when it was last looked at. */
  let awaited = new Map<string, string[]>();
  let loop: Loop | undefined;

  async function move(id: string): Promise<string[]> {
    const row = await db.testResult.findUnique({ where: { id, verdict: null }, include });
    if (!row) return [];
    const trial = new Trial(deps, row);
    return trial.advance(stopping.signal).catch((error: unknown) => {
      if (isPassing(error) || stopping.signal.aborted) throw error;
      return trial.end("failed", [
        { name: "Can be sent and checked", passed: false, detail: describeError(error) },
      ]);
    });
  }

  /** A move is not awaited by the pass, since a judge may take minutes. */
  function begin(id: string): void {
    const moved = move(id).then(
      (waitsFor) => {
        // It has made way for another, or its tasks may have come to rest before anybody listened for them.
        if (waitsFor.length === 0 || waitsFor.join() !== awaited.get(id)?.join()) loop?.wake();
        awaited.set(id, waitsFor);
      },
      (err) =>
        isPassing(err) || stopping.signal.aborted || log.error({ err, id }, "A test case could not be run"),
    );
    moving.set(
      id,
      moved.finally(() => moving.delete(id)),
    );
  }

  async function pass(): Promise<void> {
    const due = await db.$queryRaw<{ id: string }[]>`-- prepare: find-open-trials
      SELECT id FROM (
        SELECT id, row_number() OVER (PARTITION BY run_id ORDER BY id) AS place FROM test_results WHERE verdict IS NULL
      ) open WHERE place <= ${trialsAtOnce}::int`;
    awaited = new Map(due.map(({ id }) => [id, awaited.get(id) ?? []]));
    for (const { id } of due) if (!moving.has(id)) begin(id);
  }

  return {
    wake: () => loop?.wake(),
    cancel: (actor: Actor, runId: string) => cancelRun(deps, actor, runId),
    startWorker() {
      loop ??= startLoop({ name: "test cases", everyMs: 1000, log }, pass);
      tasks.onNotice(({ taskId, state }) => {
        if (awaited.size > 0 && state && isAtRest(state) && [...awaited.values()].flat().includes(taskId))
          loop?.wake();
      });
    },
    async close() {
      stopping.abort();
      await loop?.stop();
      await Promise.all(moving.values());
    },
  };
}

export type TestRunner = ReturnType<typeof createTestRunner>;
