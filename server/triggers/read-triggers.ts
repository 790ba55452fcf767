/** Triggers as their owner sees them. */
import type { PageQuery } from "@/lib/contracts/route";
import type { Trigger } from "@/lib/contracts/triggers";
import { timesAfter } from "@/lib/schedule";
import { noSuch, type Actor } from "../accounts/actor";
import { findVersionFor } from "../agents/versions";
import { findKeyBudgets, leastLeft } from "../billing/budgets";
import type { Db, Prisma } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { statusOf } from "../keys/key-status";
import { leastHoldOf } from "../tasks/open-task";
import { findLastRuns } from "./runs";
import { fromRow, type StoredTrigger } from "./trigger";

const include = { key: { include: { agent: true } } } as const;
type Key = Prisma.TriggerGetPayload<{ include: typeof include }>["key"];

const nextRunsShown = 5;

const nextRunsOf = ({ definition, nextRunAt }: StoredTrigger) =>
  definition.kind === "schedule" && nextRunAt
    ? [nextRunAt, ...timesAfter(definition, nextRunAt, nextRunsShown - 1)]
    : [];

async function findBlock(db: Db, key: Key): Promise<Trigger["blockedBy"]> {
  const status = statusOf(key);
  if (status !== "active") return `key-${status}`;
  if (key.agent.pausedAt) return "agent-paused";
  const { spec } = (await findVersionFor(db, key.id, key.agentId)) ?? noSuch("agent");
  return leastLeft(await findKeyBudgets(db, key.id)) < spec.priceMicroUsd.perTask + leastHoldOf(spec)
    ? "budget"
    : null;
}

async function findTriggers(db: Db, query: Pick<Prisma.TriggerFindManyArgs, "where" | "take">) {
  const rows = await db.trigger.findMany({ ...query, include, orderBy: { id: "desc" } });
  const lastRuns = await findLastRuns(
    db,
    rows.map(({ id }) => id),
  );
  const shown = rows.map(async ({ key, ...row }) => {
    const trigger = fromRow(row);
    return {
      ...row,
      ...trigger.definition,
      keyName: key.name,
      blockedBy: await findBlock(db, key),
      lastRun: lastRuns.find(({ triggerId }) => triggerId === row.id) ?? null,
      nextRuns: nextRunsOf(trigger),
    };
  });
  return Promise.all(shown);
}

export const listTriggers = async (db: Db, { workspaceId }: Actor, agentId: string, query: PageQuery) =>
  toPage(await findTriggers(db, newestFirst(query, { workspaceId, agentId })), query);

export const getTrigger = async (db: Db, { workspaceId }: Actor, id: string) =>
  (await findTriggers(db, { where: { id, workspaceId } }))[0] ?? noSuch("trigger");
