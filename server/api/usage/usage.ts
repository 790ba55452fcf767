import type { Figures, UsageQuery } from "@/lib/contracts/usage";
import type { Actor } from "../../accounts/actor";
import { Prisma, type Db } from "../../core/database";
import { withoutSorting } from "../../core/without-sorting";
import { taskFigures } from "../../tasks/reports/activity";
import { withNames } from "../names";
import { daysOf } from "./days";

type Measure = Exclude<keyof Figures, "meanLatencyMs"> | "latencyMs";

/** One key's work at one agent, by one way in, on one day, from either table. */
type Cell = { day: number; agentId: string; keyId: string; via: string } & Partial<
  Record<Measure, number | null>
>;

const ledgerFigures = {
  from: Prisma.sql`ledger`,
  measures: Prisma.sql`sum(input_tokens)::float8 AS "inputTokens", sum(output_tokens)::float8 AS "outputTokens",
    sum(cache_read_tokens)::float8 AS "cacheReadTokens", sum(cache_write_tokens)::float8 AS "cacheWriteTokens",
    sum(reasoning_tokens)::float8 AS "reasoningTokens", sum(amount)::float8 AS "costMicroUsd"`,
};

function add(cells: Cell[] = []): Figures {
  const sum = (measure: Measure) => cells.reduce((total, cell) => total + (cell[measure] ?? 0), 0);
  const completed = sum("completed");
  return {
    tasks: sum("tasks"),
    completed,
    failed: sum("failed"),
    rejected: sum("rejected"),
    meanLatencyMs: completed > 0 ? Math.round(sum("latencyMs") / completed) : null,
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cacheReadTokens: sum("cacheReadTokens"),
    cacheWriteTokens: sum("cacheWriteTokens"),
    reasoningTokens: sum("reasoningTokens"),
    costMicroUsd: sum("costMicroUsd"),
  };
}

const costliestFirst = (a: Figures, b: Figures) => b.costMicroUsd - a.costMicroUsd || b.tasks - a.tasks;

function groupBy<Row, Key>(rows: Row[], keyOf: (row: Row) => Key): Map<Key, Row[]> {
  const groups = new Map<Key, Row[]>();
  for (const row of rows) {
    const group = groups.get(keyOf(row)) ?? [];
    group.push(row);
    groups.set(keyOf(row), group);
  }
  return groups;
}

export async function getUsage(db: Db, { workspaceId }: Actor, query: UsageQuery) {
  const { days, edges } = daysOf(query);
  const instants = edges.map((edge) => edge.toISOString());

  // The planner expects as many groups as rows. There are few.
  const cellsOf = ({ from, measures }: Record<"from" | "measures", Prisma.Sql>) =>
    withoutSorting<Cell>(
      db,
      Prisma.sql`
    SELECT width_bucket(created_at, (SELECT ${`{${instants}}`}::text::timestamptz[])) - 1 AS day,
      agent_id AS "agentId", key_id AS "keyId", via, ${measures}
    FROM ${from}
    WHERE workspace_id = ${workspaceId}::uuid
      AND created_at >= ${edges[0]}::timestamptz AND created_at < ${edges.at(-1)}::timestamptz
      ${query.agentId ? Prisma.sql`AND agent_id = ${query.agentId}::uuid` : Prisma.empty}
      ${query.keyId ? Prisma.sql`AND key_id = ${query.keyId}::uuid` : Prisma.empty}
    GROUP BY 1, 2, 3, 4`,
    );

  const [work, money] = await Promise.all([cellsOf(taskFigures), cellsOf(ledgerFigures)]);

  const cells = await withNames(db, [...work, ...money]);
  const byDay = groupBy(cells, ({ day }) => day);
  const ranked = (noun: "agent" | "key") =>
    [...groupBy(cells, (cell) => cell[`${noun}Id`])]
      .map(([id, group]) => ({
        id,
        name: group[0]?.[`${noun}Name`] ?? null,
        deleted: !!group[0]?.[`${noun}Deleted`],
        ...add(group),
      }))
      .sort(costliestFirst);
  return {
    total: add(cells),
    days: days.map((day, i) => ({ day, ...add(byDay.get(i)) })),
    agents: ranked("agent"),
    keys: ranked("key"),
    ways: [...groupBy(cells, ({ via }) => via)]
      .map(([via, group]) => ({ via, ...add(group) }))
      .sort(costliestFirst),
  };
}
