import type { Figures, UsageQuery } from "@/lib/contracts/usage";
import type { Actor } from "../../accounts/actor";
import { Prisma, type Db } from "../../core/database";
import { withoutSorting } from "../../core/without-sorting";
import { taskFigures } from "../../tasks/reports/activity";
import { withNames } from "../names";
import { daysOf } from "./days";
import { addUp, ledgerFigures, lostFigures, type Measures } from "./figures";

/** One key's work at one agent, for one customer, by one way in, on one day. The ledger's is also of one model. */
interface Cell extends Measures {
  day: number;
  agentId: string;
  keyId: string;
  customerId: string | null;
  via: string;
  model: string | null;
}

const costliestFirst = (a: Figures, b: Figures) => b.costMicroUsd - a.costMicroUsd || b.tasks - a.tasks;

function groupBy<Row, Key>(rows: Row[], keyOf: (row: Row) => Key): Map<Key, [Row, ...Row[]]> {
  const groups = new Map<Key, [Row, ...Row[]]>();
  for (const row of rows) {
    const group = groups.get(keyOf(row));
    if (group) group.push(row);
    else groups.set(keyOf(row), [row]);
  }
  return groups;
}

export async function getUsage(db: Db, { workspaceId }: Actor, query: UsageQuery) {
  const { days, edges } = daysOf(query);
  const instants = edges.map((edge) => edge.toISOString());

  // The planner expects as many groups as rows. There are few.
  const cellsOf = ({ from, measures }: Record<"from" | "measures", Prisma.Sql>, model = Prisma.sql`model`) =>
    withoutSorting<Cell>(
      db,
      Prisma.sql`
    SELECT width_bucket(created_at, (SELECT ${`{${instants}}`}::text::timestamptz[])) - 1 AS day,
      agent_id AS "agentId", key_id AS "keyId", customer_id AS "customerId", via, ${model}, ${measures}
    FROM ${from}
    WHERE workspace_id = ${workspaceId}::uuid
      AND created_at >= ${edges[0]}::timestamptz AND created_at < ${edges.at(-1)}::timestamptz
      ${query.agentId ? Prisma.sql`AND agent_id = ${query.agentId}::uuid` : Prisma.empty}
      ${query.keyId ? Prisma.sql`AND key_id = ${query.keyId}::uuid` : Prisma.empty}
      ${query.customerId ? Prisma.sql`AND customer_id = ${query.customerId}::uuid` : Prisma.empty}
    GROUP BY 1, 2, 3, 4, 5, 6`,
    );

  const [work, money, lost] = await Promise.all([
    cellsOf(taskFigures, Prisma.sql`NULL::text AS model`),
    cellsOf(ledgerFigures),
    cellsOf(lostFigures(workspaceId, edges[0])),
  ]);

  const cells = await withNames(db, [...work, ...money, ...lost]);
  const customers = await db.customer.findMany({
    where: { id: { in: [...new Set(cells.flatMap(({ customerId }) => customerId ?? []))] } },
  });
  const customersById = new Map(customers.map((customer) => [customer.id, customer]));

  /** One row for each value of the field, which `describe` names. */
  const by = <Name>(field: keyof Cell, describe: (cell: (typeof cells)[number]) => Name, among = cells) =>
    [...groupBy(among, (cell) => cell[field]).values()]
      .map((group) => ({ ...describe(group[0]), ...addUp(group) }))
      .sort(costliestFirst);
  const byDay = groupBy(cells, ({ day }) => day);
  return {
    total: addUp(cells),
    days: days.map((day, i) => ({ day, ...addUp(byDay.get(i)) })),
    agents: by("agentId", (cell) => ({ id: cell.agentId, name: cell.agentName, deleted: cell.agentDeleted })),
    keys: by("keyId", (cell) => ({ id: cell.keyId, name: cell.keyName, deleted: cell.keyDeleted })),
    customers: by("customerId", ({ customerId: id }) => {
      const customer = customersById.get(id ?? "");
      return { id, name: customer?.name ?? null, deleted: !!customer?.deletedAt };
    }),
    models: by("model", ({ model }) => ({ model }), cells.slice(work.length)),
    ways: by("via", ({ via }) => ({ via })),
  };
}
