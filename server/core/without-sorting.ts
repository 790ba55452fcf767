import type { Db, Prisma } from "./database";

/** Runs a query whose rows the planner misjudges, so that it would sort them all where an index or a hash serves. */
export async function withoutSorting<Row>(db: Db, query: Prisma.Sql): Promise<Row[]> {
  const [, rows] = await db.$transaction([
    db.$executeRaw`SET LOCAL enable_sort = off`,
    db.$queryRaw<Row[]>(query),
  ]);
  return rows;
}
