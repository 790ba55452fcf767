/** What a new version of an agent does to its prices, its keys and its tasks. */
import type { AgentSpec, RuntimeSpec } from "@/lib/contracts/agent-spec";
import { dayMs } from "@/lib/days";
import { lossesAfterSave } from "../agents/model-prices";
import type { AgentVersion } from "../agents/agent-version";
import { revisionOf } from "../agents/versions";
import type { Tx } from "../core/database";
import { listOf, named } from "../core/warnings";
import type { Runtimes } from "../runtimes/runtimes";
import { countEndedBefore, countTasksIn } from "../tasks/reports/agent-tasks";
import type { ApiDeps } from "./handler";

function idlePrices(runtimes: Runtimes, spec: AgentSpec): string[] {
  const { perMillionInputTokens, perMillionOutputTokens } = spec.priceMicroUsd;
  if (perMillionInputTokens + perMillionOutputTokens === 0 || runtimes.profile(spec).chargesTokens) return [];
  return [
    `${spec.name} reports no tokens, so its token prices are never charged, and its Card leaves them out. Only a price per task applies.`,
  ];
}

async function strandedKeys(runtimes: Runtimes, tx: Tx, spec: AgentSpec, current: AgentVersion) {
  const skillsOf = (version: AgentSpec) =>
    runtimes.profile(version, current.agentId).skills.map(({ id }) => id);
  const kept = skillsOf(spec);
  const lost = skillsOf(current.spec).filter((id) => !kept.includes(id));
  if (lost.length === 0) return [];
  // An expired key counts, since it can be given more time.
  const keys = await tx.key.findMany({
    where: { agentId: current.agentId, revokedAt: null, skillIds: { hasSome: lost } },
    orderBy: { name: "asc" },
  });
  return lost.flatMap((id) => {
    const limited = keys.filter(({ skillIds }) => skillIds.includes(id));
    if (limited.length === 0) return [];
    return `The skill id ${id} goes, and so leaves the Card of ${named("key", limited)}, limited to it. Choose the skills again on each key.`;
  });
}

/** Who has asked a waiting task's question. Any model can go on from another's transcript. */
function workerOf(runtime: RuntimeSpec): string {
  if (runtime.kind === "remote") return `remote ${runtime.url} ${runtime.endpoint}`;
  return runtime.kind === "module" ? `module ${runtime.name.toLowerCase()}` : runtime.kind;
}

const toolsOf = (runtime: RuntimeSpec) => (runtime.kind === "model" ? runtime.tools : []);

const tasksWait = (count: number) => (count === 1 ? "1 task waits" : `${count} tasks wait`);

export async function strandedTasks(tx: Tx, { runtime }: AgentSpec, current: AgentVersion) {
  const before = current.spec;
  if (workerOf(runtime) !== workerOf(before.runtime)) {
    const count = await countTasksIn(tx, current, ["input-required", "auth-required"]);
    if (count === 0) return [];
    return [
      `${tasksWait(count)} for an answer or an approval at ${before.name}, and may fail: what asked for it is no longer what does the work.`,
    ];
  }
  const lost = toolsOf(before.runtime).filter(
    (tool) =>
      tool.needsApproval &&
      !toolsOf(runtime).some(({ serverId, name }) => serverId === tool.serverId && name === tool.name),
  );
  const count = lost.length > 0 ? await countTasksIn(tx, current, ["auth-required"]) : 0;
  if (count === 0) return [];
  const names = listOf(lost.map(({ name }) => name));
  return [`${tasksWait(count)} for approval at ${before.name}, and a call of ${names} can no longer run.`];
}

async function expiringTasks(tx: Tx, usualDays: number, spec: AgentSpec, current: AgentVersion) {
  const days = spec.retentionDays ?? usualDays;
  if (days >= (current.spec.retentionDays ?? usualDays)) return [];
  const count = await countEndedBefore(tx, current.agentId, new Date(Date.now() - days * dayMs));
  if (count === 0) return [];
  const tasks = count === 1 ? "1 task" : `${count} tasks`;
  return [`The shorter retention deletes ${tasks} of ${spec.name} within a minute, for good.`];
}

const isLive = (version?: AgentVersion): version is AgentVersion => !!version && !revisionOf(version.number);

export const consequencesOf =
  ({ runtimes, config }: Pick<ApiDeps, "runtimes" | "config">) =>
  async (tx: Tx, spec: AgentSpec, current?: AgentVersion) => [
    ...idlePrices(runtimes, spec),
    ...(await lossesAfterSave(tx, spec, current?.spec)),
    ...(isLive(current) ? await strandedKeys(runtimes, tx, spec, current) : []),
    ...(current ? await strandedTasks(tx, spec, current) : []),
    ...(isLive(current) ? await expiringTasks(tx, config.BERTH_RETENTION_DAYS, spec, current) : []),
  ];
