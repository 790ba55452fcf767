/** Finds a workspace's tasks for its owner. */
import { validate as isUuid } from "uuid";
import type { TaskQuery } from "@/lib/contracts/tasks";
import { toColumn } from "../../core/columns";
import { Prisma, type Db } from "../../core/database";
import { toPage } from "../../core/paging";
import { findSummaries } from "./summaries";

const { sql } = Prisma;

const partOfAnId = /^[0-9a-f-]{6,36}$/i;

const literal = (text: string) => text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");

/** A pattern for the text in any letter case. ILIKE knows only ASCII's in a database with the C locale. */
const inAnyCase = (text: string) =>
  [...text]
    .map((char) => [...new Set([char, char.toLowerCase(), char.toUpperCase()])].map(literal))
    .map((spellings) => `(?:${spellings.join("|")})`)
    .join("");

/** A task's whole id means that task. Anything else takes a scan of the workspace. */
async function matching(db: Db, workspaceId: string, text: string): Promise<Prisma.Sql> {
  if (isUuid(text) && (await db.task.count({ where: { id: text, workspaceId } })))
    return sql`id = ${text}::uuid`;
  const stored = toColumn(text);
  const inId = partOfAnId.test(text) ? sql`OR strpos(id::text, ${text.toLowerCase()}) > 0` : Prisma.empty;
  return sql`(${stored} IN (context_id, alias) ${inId} OR preview ~ ${inAnyCase(stored)})`;
}

export async function searchTasks(db: Db, workspaceId: string, query: TaskQuery) {
  const { cursor, agentId, keyId, state, contextId, from, to, q } = query;
  const conditions = [
    sql`workspace_id = ${workspaceId}::uuid`,
    cursor && sql`id < ${cursor}::uuid`,
    agentId && sql`agent_id = ${agentId}::uuid`,
    keyId && sql`key_id = ${keyId}::uuid`,
    state && sql`state IN (${Prisma.join(state)})`,
    contextId && sql`context_id = ${toColumn(contextId)}`,
    from && sql`created_at >= ${from}::timestamptz`,
    to && sql`created_at < ${to}::timestamptz`,
    q && (await matching(db, workspaceId, q)),
  ].filter(Boolean);
  const found = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM tasks WHERE ${Prisma.join(conditions, " AND ")} ORDER BY id DESC LIMIT ${query.limit + 1}`;

  const { items, nextCursor } = toPage(found, query);
  return { items: await findSummaries(db, { id: { in: items.map(({ id }) => id) } }, "desc"), nextCursor };
}
