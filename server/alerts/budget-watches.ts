import type { Period } from "@/lib/contracts/budgets";
import { currentBalances } from "../billing/budgets";
import { Prisma } from "../core/database";
import { lastUnpaidSince } from "../tasks/reports/trouble";
import { receiptOf } from "../tasks/view";
import { findTask, isNew, mostFindings, type AlertDeps, type Finding, type Watch } from "./watch";

const { sql } = Prisma;

type BudgetAlert = "budget.threshold" | "budget.exhausted";

/** The budgets of keys and customers that are in use. A threshold comes once a month, or once for each lifetime amount. */
const budgets = sql`(
  SELECT coalesce(k.id, c.id) AS id, w.id AS workspace_id, coalesce(k.name, c.name) AS name, k.agent_id,
    b.budget, b.spent, b.period, b.month, b.spent * 100 >= b.budget * w.alert_threshold_percent AS is_high,
    CASE b.period WHEN 'month' THEN b.month ELSE b.budget::text END AS threshold_cause,
    CASE b.period WHEN 'month' THEN b.month || ' ' ELSE '' END || b.budget AS exhausted_cause
  FROM ${currentBalances} b
  LEFT JOIN keys k ON k.id = b.key_id AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > now())
  LEFT JOIN customers c ON c.id = b.customer_id AND c.deleted_at IS NULL
  JOIN workspaces w ON w.id = coalesce(k.workspace_id, c.workspace_id)
  WHERE b.budget IS NOT NULL)`;

const causes = { "budget.threshold": sql`b.threshold_cause`, "budget.exhausted": sql`b.exhausted_cause` };

interface BudgetRow {
  id: string;
  workspaceId: string;
  name: string;
  /** Null for a customer's. */
  agent: { agentId: string; agentName: string } | null;
  budget: bigint;
  spent: bigint;
  period: Period;
  month: string;
  cause: string;
}

async function findBudgets({ db }: AlertDeps, type: BudgetAlert, condition: Prisma.Sql): Promise<Finding[]> {
  const rows = await db.$queryRaw<BudgetRow[]>`
    SELECT id, workspace_id AS "workspaceId", name, budget, spent, period, month, ${causes[type]} AS cause,
      (SELECT json_build_object('agentId', a.id, 'agentName', a.name) FROM agents a WHERE a.id = b.agent_id) AS agent
    FROM ${budgets} b WHERE (${condition}) AND ${isNew(type, sql`b.id`, causes[type])}
    LIMIT ${mostFindings}::int`;
  return rows.map(({ id, workspaceId, name, agent, budget, spent, period, month, cause }) => ({
    type,
    workspaceId,
    subjectId: id,
    cause,
    data: {
      ...(agent ? { keyId: id, keyName: name, ...agent } : { customerId: id, customerName: name }),
      amountMicroUsd: Number(budget),
      spentMicroUsd: Number(spent),
      period,
      month: period === "month" ? month : null,
    },
  }));
}

/** For each budget that has lately stopped a task and has no alert yet: how much more the task needed. */
async function findShortfalls({ db, tasks }: AlertDeps, since: Date) {
  const stopped = await db.$queryRaw<{ id: string; workspaceId: string; customerId: string | null }[]>`
    SELECT id, workspace_id AS "workspaceId", customer_id AS "customerId" FROM ${lastUnpaidSince(since)} t
    WHERE EXISTS (SELECT FROM ${budgets} b WHERE b.id IN (t.key_id, t.customer_id)
      AND ${isNew("budget.exhausted", sql`b.id`, causes["budget.exhausted"])})
    LIMIT ${mostFindings}::int`;
  const shortfalls = [];
  for (const { id, workspaceId, customerId } of stopped) {
    const task = await findTask(tasks, workspaceId, id);
    const shortfall = task?.stop?.shortfall;
    if (!task || shortfall?.limit !== "budget") continue;
    const needed = shortfall.needed - receiptOf(task).costMicroUsd;
    shortfalls.push({
      id: shortfall.owner === "customer" ? customerId : task.origin.keyId,
      needed,
    });
  }
  return shortfalls;
}

const isGone = (type: BudgetAlert, unless = sql`true`) => sql`
  NOT EXISTS (SELECT FROM ${budgets} b WHERE b.id = alert.subject_id AND ${causes[type]} = alert.cause AND ${unless})`;

export const budgetThreshold: Watch = {
  type: "budget.threshold",
  find: (deps) => findBudgets(deps, "budget.threshold", sql`spent > 0 AND is_high`),
  isOver: () => isGone("budget.threshold", sql`is_high`),
};

/** Most budgets end with a remainder that is too small for a task. What is only held may yet come back, and does not count. */
export const budgetExhausted: Watch = {
  type: "budget.exhausted",
  async find(deps, since) {
    const shortfalls = JSON.stringify(await findShortfalls(deps, since));
    const isTooSmall = sql`EXISTS (
      SELECT FROM jsonb_to_recordset(${shortfalls}::jsonb) AS s (id uuid, needed bigint)
      WHERE s.id = b.id AND b.spent + s.needed > b.budget)`;
    return findBudgets(deps, "budget.exhausted", sql`spent > 0 AND spent >= budget OR ${isTooSmall}`);
  },
  isOver: () => isGone("budget.exhausted"),
};
