import type { PageQuery } from "@/lib/contracts/route";
import type { Findings, TestResult } from "@/lib/contracts/test-runs";
import { noSuch, type Actor } from "../accounts/actor";
import { revisionOf } from "../agents/versions";
import type { Db } from "../core/database";
import type { TestResult as Row } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import { findCases } from "./stored-case";

type Scored = Pick<Row, "version" | "verdict" | "costMicroUsd">;

export const noFindings: Findings = { state: null, answer: "", durationMs: 0, checks: [] };

/** What `describe` makes of each side's results, or null for a side that has none. */
function bySide<Result extends Scored, Shown>(
  results: Result[],
  describe: (first: Result, all: Result[]) => Shown,
) {
  function of(isDraft: boolean) {
    const own = results.filter(({ version }) => !!revisionOf(version) === isDraft);
    return own[0] ? describe(own[0], own) : null;
  }
  return { live: of(false), draft: of(true) };
}

function scoreOf({ version }: Scored, results: Scored[]) {
  const count = (verdict: string) => results.filter((result) => result.verdict === verdict).length;
  return {
    version: Math.abs(version),
    total: results.length,
    passed: count("passed"),
    failed: count("failed"),
    canceled: count("canceled"),
    costMicroUsd: results.reduce((sum, { costMicroUsd }) => sum + costMicroUsd, 0n),
  };
}

const summarize = <Run extends { results: Scored[] }>(run: Run) => ({
  ...run,
  hasEnded: run.results.every(({ verdict }) => verdict),
  ...bySide(run.results, scoreOf),
});

const show = ({ verdict, sent, taskId, costMicroUsd, findings }: Row) => ({
  ...(findings ? (JSON.parse(findings) as Findings) : noFindings),
  verdict: (verdict ?? (sent > 0 ? "running" : "waiting")) as TestResult["verdict"],
  taskId,
  costMicroUsd,
});

/** Results go with their tasks and their cases, and a run that has none left is not listed. */
export async function listRuns(db: Db, { workspaceId }: Actor, agentId: string, query: PageQuery) {
  const runs = await db.testRun.findMany({
    ...newestFirst(query, { workspaceId, agentId, results: { some: {} } }),
    include: { results: { select: { version: true, verdict: true, costMicroUsd: true } } },
  });
  return toPage(runs.map(summarize), query);
}

export async function getRun(db: Db, actor: Actor, id: string) {
  const where = { id, workspaceId: actor.workspaceId };
  const run = (await db.testRun.findUnique({ where, include: { results: true } })) ?? noSuch("test run");
  const cases = await findCases(db, { id: { in: run.results.map(({ caseId }) => caseId) } });
  return {
    ...summarize(run),
    cases: cases.map(({ id, name, changedAt }) => {
      const results = run.results.filter(({ caseId }) => caseId === id);
      const hasChanged = results.some(({ caseChangedAt }) => caseChangedAt.getTime() !== changedAt.getTime());
      return { id, name, hasChanged, ...bySide(results, show) };
    }),
  };
}
