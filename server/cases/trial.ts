/**
 * One case on one side of a run. All that it knows is in its row and its tasks, so any worker can make its next move,
 * and of several that try the same move one commits.
 */
import { randomUUID } from "node:crypto";
import { messagesOf, type Said } from "@/lib/contracts/cases";
import type { Check, Findings } from "@/lib/contracts/test-runs";
import { isAtRest, isEnded } from "@/lib/task-state";
import { findVersionFor } from "../agents/versions";
import type { Core } from "../core/core";
import type { Prisma } from "../core/database";
import { BerthError } from "../core/errors";
import type { Engine } from "../tasks/engine";
import { inheritProvenance } from "../tasks/erasure/provenance";
import type { Task } from "../tasks/task";
import { answerText, checkAnswer, checkState } from "./checks";
import { checkRubric, judgeTimeoutMs } from "./judge";
import { partsOf } from "./messages";
import { loadTasks, observe, withDescendants } from "./observe";
import { noFindings } from "./read-runs";
import { namesTool } from "./real-tools";
import { definitionOf, readOutline } from "./stored-case";

export type TrialDeps = Core & { tasks: Engine };

const shownLength = 4000;
const judgedLength = 100_000;

/** Another worker has made this move, or the run has been stopped. */
export class Overtaken extends Error {}

export const include = { run: true, case: { omit: { definition: true } } } as const;

export class Trial {
  constructor(
    private readonly deps: TrialDeps,
    private readonly row: Prisma.TestResultGetPayload<{ include: typeof include }>,
  ) {}

  /** Makes the next move, if one is due. Returns the tasks that it then waits for. */
  async advance(signal: AbortSignal): Promise<string[]> {
    const { row } = this;
    if (row.case.changedAt.getTime() !== row.caseChangedAt.getTime())
      return this.abandon("The case was edited");
    const tasks = await this.loadTasks();
    const last = tasks.at(-1);
    if (last && last.version !== row.version) return this.abandon("The agent was changed");
    const family = last ? await withDescendants(this.deps.tasks, [last]) : [];
    if (last && !isAtRest(last.status.state) && !family.some(({ awaitedCall }) => awaitedCall))
      return this.wait(tasks, family);

    const definition = definitionOf(
      await this.deps.db.testCase.findUniqueOrThrow({ where: { id: row.caseId } }),
    );
    const next = messagesOf(definition)[row.sent];
    if (!last) return next ? this.send(next) : this.abandon("Its task was deleted");
    const { state } = last.status;
    if (next && (state === "completed" || state === "input-required")) return this.send(next, last);

    const isDue =
      isEnded(state) || state === "input-required" || (!next && state === definition.expect?.state);
    if (!isDue) {
      for (const task of family) await this.decide(task);
      return this.wait(tasks, family);
    }

    const { expect = {} } = definition;
    const seen = await observe(this.deps.tasks, tasks.slice(0, -1), last);
    const answer = answerText(seen.answer);
    const stopped = checkState(next ? {} : expect, seen);
    const checks = [stopped, ...(await checkAnswer(expect, seen))];
    if (expect.rubric && stopped.passed && row.run.judge) {
      const judge = { ...JSON.parse(row.run.judge), workspaceId: row.run.workspaceId };
      checks.push(
        await this.alone(() =>
          checkRubric(this.deps, judge, definition, answer.slice(0, judgedLength), signal),
        ),
      );
    }
    return this.end(checks.every(({ passed }) => passed) ? "passed" : "failed", checks);
  }

  /** Records the verdict with what its tasks have come to, and leaves none of them open. */
  async end(verdict: "passed" | "failed" | "canceled", checks: Check[]): Promise<never[]> {
    const { db, tasks: engine } = this.deps;
    const { id, sent, run } = this.row;
    const tasks = await this.loadTasks();
    const last = tasks.pop();
    const seen = last && (await observe(engine, tasks, last));
    const findings: Findings = seen
      ? {
          state: seen.state,
          answer: answerText(seen.answer).slice(0, shownLength),
          durationMs: seen.durationMs,
          checks,
        }
      : { ...noFindings, checks };
    const data = { verdict, findings: JSON.stringify(findings), costMicroUsd: seen?.costMicroUsd };
    const record = async (tx: Prisma.TransactionClient) => {
      if ((await tx.testResult.updateMany({ where: { id, sent, verdict: null }, data })).count === 0)
        throw new Overtaken();
    };
    if (last && !isEnded(last.status.state))
      await engine.cancel({ workspaceId: run.workspaceId }, last.origin.id, record);
    else await record(db);
    return [];
  }

  private abandon(why: string) {
    return this.end("canceled", [{ name: "Runs to its end", passed: false, detail: `${why} meanwhile.` }]);
  }

  private loadTasks() {
    const { run, earlierIds, taskId } = this.row;
    return loadTasks(this.deps.tasks, run.workspaceId, taskId ? [...earlierIds, taskId] : []);
  }

  private async wait([first]: Task[], family: Task[]) {
    const { timeoutSeconds } = readOutline(this.row.case);
    const isLate = first && Date.now() > Date.parse(first.origin.createdAt) + timeoutSeconds * 1000;
    if (!isLate) return family.map(({ origin }) => origin.id);
    return this.end("failed", [
      { name: `Ends within ${timeoutSeconds} s`, passed: false, detail: "It was canceled then." },
    ]);
  }

  /** A question gets the message as its answer. After any other task, it begins a new one in the same context. */
  private async send(said: Said, last?: Task) {
    const { id, keyId, sent, version, run, case: testCase } = this.row;
    const agent = await findVersionFor(this.deps.db, keyId, run.agentId);
    if (agent?.number !== version) return this.abandon("The agent was changed");
    const isAnswer = last?.status.state === "input-required";
    const earlierIds = last && !isAnswer ? { push: last.origin.id } : undefined;
    const { task } = await this.deps.tasks.send({
      keyId,
      agent,
      via: "test",
      message: { messageId: randomUUID(), role: "ROLE_USER", parts: partsOf(said) },
      taskId: isAnswer ? last.origin.id : undefined,
      contextId: last?.origin.contextId,
      async extraWrite(tx, { origin }) {
        if (testCase.sourceTaskId) await inheritProvenance(tx, origin.id, testCase.sourceTaskId);
        const data = { sent: sent + 1, taskId: origin.id, earlierIds };
        if ((await tx.testResult.updateMany({ where: { id, sent, verdict: null }, data })).count === 0)
          throw new Overtaken();
      },
    });
    return [task.origin.id];
  }

  private async decide({ origin, awaitedCall }: Task): Promise<void> {
    if (!awaitedCall) return;
    const approved = namesTool(readOutline(this.row.case).approve, awaitedCall.tool);
    const reason = approved ? undefined : "This is a test, which may not run the tool.";
    const approval = { callId: awaitedCall.callId, approved, reason, by: "the test case" };
    await this.deps.tasks.decideApproval(origin.workspaceId, origin.id, approval).catch((error) => {
      throw error instanceof BerthError && error.code === "conflict" ? new Overtaken() : error;
    });
  }

  /** For what costs money without being a task. */
  private async alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const { testResult } = this.deps.db;
    const { id } = this.row;
    const isFree = { OR: [{ leasedUntil: null }, { leasedUntil: { lt: new Date() } }] };
    const leasedUntil = new Date(Date.now() + judgeTimeoutMs + 10_000);
    if ((await testResult.updateMany({ where: { id, ...isFree }, data: { leasedUntil } })).count === 0)
      throw new Overtaken();
    return work().catch(async (error) => {
      await testResult.updateMany({ where: { id }, data: { leasedUntil: null } });
      throw error;
    });
  }
}
