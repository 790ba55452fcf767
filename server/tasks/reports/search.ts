/** Finds a workspace's tasks for its owner. */
import { validate as isUuid } from "uuid";
import type { TaskQuery } from "@/lib/contracts/tasks";
import { toColumn } from "../../core/columns";
import { Prisma, type Db } from "../../core/database";
import { toPage } from "../../core/paging";
import { withoutSorting } from "../../core/without-sorting";
import { normalize } from "../search/passages";
import { mayContain } from "../search/signature";
import { findSummaries } from "./summaries";

const { sql } = Prisma;

type Condition = Prisma.Sql | "" | false | undefined;
type Found = { id: string };

const allOf = (...conditions: Condition[]) => Prisma.join(conditions.filter(Boolean), " AND ");

const partOfAnId = /^[0-9a-f-]{6,36}$/i;

const literal = (text: string) => text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");

/** A pattern for the text in any letter case. ILIKE knows only ASCII's in a database with the C locale. */
const inAnyCase = (text: string) =>
  [...text]
    .map((char) => [...new Set([char, char.toLowerCase(), char.toUpperCase()])].map(literal))
    .map((spellings) => `(?:${spellings.join("|")})`)
    .join("");

/** The pattern is slow, so it is tried only where the text's longest stretch with no case beyond ASCII's is found. */
function inPreview(text: string): Prisma.Sql {
  const stretches = text.split(/(?!\p{ASCII})\p{Changes_When_Casemapped}/u);
  const longest = stretches.reduce((a, b) => (b.length > a.length ? b : a));
  return allOf(
    longest && sql`strpos(lower(preview COLLATE "C"), ${longest.toLowerCase()}) > 0`,
    longest !== text && sql`preview ~ ${inAnyCase(text)}`,
  );
}

/** What a task's own row can say, from the moment that it is sent. */
function inRow(text: string): Prisma.Sql {
  const stored = toColumn(text);
  const inId = partOfAnId.test(text) ? sql`OR strpos(id::text, ${text.toLowerCase()}) > 0` : Prisma.empty;
  return sql`(${stored} IN (context_id, alias) ${inId} OR ${inPreview(stored)})`;
}

function filtersOf(
  workspaceId: string,
  { cursor, agentId, keyId, customerId, via, state, contextId, from, to }: TaskQuery,
) {
  return allOf(
    sql`workspace_id = ${workspaceId}::uuid`,
    cursor && sql`id < ${cursor}::uuid`,
    agentId && sql`agent_id = ${agentId}::uuid`,
    keyId && sql`key_id = ${keyId}::uuid`,
    customerId && sql`customer_id = ${customerId}::uuid`,
    via && sql`via = ${via}`,
    state && sql`state IN (${Prisma.join(state)})`,
    contextId && sql`context_id = ${toColumn(contextId)}`,
    from && sql`created_at >= ${from}::timestamptz`,
    to && sql`created_at < ${to}::timestamptz`,
  );
}

/** Its shape leaves the planner one way: down the index, reading a text last, and only until the page is full. */
function findInPassages(db: Db, workspaceId: string, query: TaskQuery, text: string) {
  const isLikely = allOf(
    sql`workspace_id = ${workspaceId}::uuid`,
    query.cursor && sql`task_id < ${query.cursor}::uuid`,
    ...mayContain(text),
    sql`(SELECT true FROM tasks WHERE id = task_id AND ${filtersOf(workspaceId, query)})`,
  );
  return withoutSorting<Found>(
    db,
    sql`SELECT DISTINCT task_id AS id
      FROM (SELECT task_id, text FROM passages WHERE ${isLikely} ORDER BY task_id DESC OFFSET 0) likely
      WHERE strpos(text, ${toColumn(text)}) > 0 ORDER BY id DESC LIMIT ${query.limit + 1}`,
  );
}

/** The newest first, and more than a page of them if there are. */
async function findTasks(db: Db, workspaceId: string, query: TaskQuery): Promise<Found[]> {
  const { q, limit } = query;
  const filters = filtersOf(workspaceId, query);
  const findRows = (condition?: Condition) => db.$queryRaw<Found[]>`
    SELECT id FROM tasks WHERE ${allOf(filters, condition)} ORDER BY id DESC LIMIT ${limit + 1}`;

  if (!q) return findRows();
  // A task's whole id means that task.
  if (isUuid(q) && (await db.task.count({ where: { id: q, workspaceId } })))
    return findRows(sql`id = ${q}::uuid`);

  const found = await Promise.all([findRows(inRow(q)), findInPassages(db, workspaceId, query, normalize(q))]);
  const ids = new Set(found.flat().map(({ id }) => id));
  return [...ids]
    .sort()
    .reverse()
    .map((id) => ({ id }));
}

export async function searchTasks(db: Db, workspaceId: string, query: TaskQuery) {
  const { items, nextCursor } = toPage(await findTasks(db, workspaceId, query), query);
  return { items: await findSummaries(db, { id: { in: items.map(({ id }) => id) } }, "desc"), nextCursor };
}
