import type { Judge, RunInput } from "@/lib/contracts/test-runs";
import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { requireAgent } from "../agents/read-agents";
import { lockAgent } from "../agents/save-agent";
import type { AgentVersion } from "../agents/agent-version";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import type { Warn } from "../core/warnings";
import { testKeyId } from "../keys/issue-key";
import type { Runtimes } from "../runtimes/runtimes";
import { warnOfRealTools } from "./real-tools";
import { findCases } from "./stored-case";

const maxOpenRuns = 5;
const keptRuns = 50;

const modelOf = ({ spec: { runtime, models = [] } }: AgentVersion) =>
  runtime.kind === "model" ? [runtime] : models;

/** One judge for both sides, or their verdicts could not be compared. */
async function chooseJudge(
  tx: Tx,
  { workspaceId }: Actor,
  versions: AgentVersion[],
  given?: Judge,
): Promise<Judge> {
  const judge = given ?? versions.flatMap(modelOf)[0];
  if (!judge)
    throw invalid("judge", "Must name a model, since a case has a rubric and the agent has no model");
  const { providerId, model } = judge;
  if ((await tx.provider.count({ where: { id: providerId, workspaceId } })) === 0)
    throw invalid("judge.providerId", "This workspace has no such provider");
  return { providerId, model };
}

async function makeRoom(tx: Tx, agentId: string): Promise<void> {
  const isOpen = { verdict: null };
  if ((await tx.testRun.count({ where: { agentId, results: { some: isOpen } } })) >= maxOpenRuns)
    throw new BerthError(
      "conflict",
      `${maxOpenRuns} runs of this agent are still going. Wait for one, or stop it.`,
    );
  const [newestOld] = await tx.testRun.findMany({
    where: { agentId },
    orderBy: { id: "desc" },
    skip: keptRuns - 1,
    take: 1,
  });
  if (newestOld)
    await tx.testRun.deleteMany({ where: { agentId, id: { lte: newestOld.id }, results: { none: isOpen } } });
}

/** Only records what is to be tried, and returns the run's id. Any worker does the rest. */
export const startRun = (
  { db, config, runtimes }: Core & { runtimes: Runtimes },
  actor: Actor,
  agentId: string,
  { only, caseIds, judge: wantedJudge }: RunInput,
  warn: Warn,
) =>
  db.$transaction(async (tx) => {
    const { current, draft } = await lockAgent(tx, actor, agentId);
    const { name, pausedAt } = await requireAgent(tx, actor, agentId);
    if (pausedAt)
      throw new BerthError("conflict", `${name} is paused, and takes no new tasks. Resume it first.`);
    if (only === "draft" && !draft) throw new BerthError("conflict", `${name} has no draft.`);
    const versions = [only === "draft" ? null : current, only === "live" ? null : draft].filter(
      (each) => !!each,
    );

    const cases = await findCases(tx, { agentId, id: caseIds && { in: caseIds } });
    const unknown = caseIds?.findIndex((id) => !cases.some((each) => each.id === id)) ?? -1;
    if (unknown >= 0) throw invalid(`caseIds[${unknown}]`, "The agent has no such test case");
    if (cases.length === 0) throw new BerthError("conflict", `${name} has no test cases.`);

    const needsJudge = cases.some(({ expect }) => expect.rubric);
    const judge = needsJudge
      ? JSON.stringify(await chooseJudge(tx, actor, [current, ...versions], wantedJudge))
      : null;
    const approved = cases.flatMap(({ approve }) => approve);
    warn(await warnOfRealTools(tx, versions, approved, runtimes.listModules()));
    await makeRoom(tx, agentId);

    const tried: { version: number; keyId: string }[] = [];
    for (const version of versions)
      tried.push({
        version: version.number,
        keyId: await testKeyId(tx, config, actor, agentId, version === draft),
      });
    const data = cases.flatMap(({ id: caseId, changedAt: caseChangedAt }) =>
      tried.map((side) => ({ caseId, caseChangedAt, ...side })),
    );
    const { id } = await tx.testRun.create({
      data: {
        workspaceId: actor.workspaceId,
        agentId,
        judge,
        startedBy: actor.email,
        results: { createMany: { data } },
      },
    });
    await audit(tx, actor, "test-run.start", id, { agentId, agentName: name });
    return id;
  });
