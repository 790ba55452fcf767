import { z } from "zod";
import { toColumn } from "../core/columns";
import { Prisma } from "../core/database";
import { invalid } from "../core/errors";
import { firstWithin } from "../core/paging";
import type { Engine, TaskQuery } from "./engine";
import type { EngineDeps } from "./deps";
import { readTask, storedBytes, storedTask, type StoredTask } from "./sql/read-tasks";
import type { Task } from "./task";

/** A page has at least one task, and no more than fit in this. */
const pageBytes = 8 * 2 ** 20;

const position = z.tuple([z.iso.datetime().refine((at) => at > "1970"), z.uuid()]);

const cursorAt = (task: Task) => Buffer.from(`${task.status.at} ${task.origin.id}`).toString("base64url");

function after(cursor: string): Prisma.Sql {
  const { data } = position.safeParse(Buffer.from(cursor, "base64url").toString().split(" "));
  if (!data) throw invalid("pageToken", "Must be the nextPageToken of an earlier reply");
  return Prisma.sql`(status_at, id) < (${data[0]}::timestamptz, ${data[1]}::uuid)`;
}

export async function listTasks({ db }: EngineDeps, query: TaskQuery): ReturnType<Engine["list"]> {
  const { keyId, contextId, state, statusAfter, limit, cursor } = query;
  const filters = [
    contextId !== undefined && Prisma.sql`context_id = ${toColumn(contextId)}`,
    state && Prisma.sql`state = ${state}`,
    statusAfter && Prisma.sql`status_at >= to_timestamp(${statusAfter.getTime() / 1000}::float8)`,
  ].filter((filter) => !!filter);
  const matches = Prisma.join([Prisma.sql`key_id = ${keyId}::uuid AND NOT hidden`, ...filters], " AND ");
  const count =
    filters.length > 0
      ? Prisma.sql`SELECT count(*)::int AS total FROM tasks WHERE ${matches}`
      : Prisma.sql`SELECT visible AS total FROM task_counts WHERE key_id = ${keyId}::uuid`;

  const [rows, [counted]] = await Promise.all([
    db.$queryRaw<(StoredTask & { found: number })[]>`
      WITH next AS (
        SELECT *, ${storedBytes} AS bytes FROM tasks t WHERE ${matches} AND ${cursor ? after(cursor) : Prisma.sql`true`}
        ORDER BY status_at DESC, id DESC LIMIT ${limit + 1}::int
      ),
      placed AS (
        SELECT *, row_number() OVER w AS place, sum(bytes) OVER w AS bytes_so_far, count(*) OVER () AS found
        FROM next WINDOW w AS (ORDER BY status_at DESC, id DESC)
      )
      SELECT ${storedTask}, found::int FROM placed t
      WHERE place = 1 OR place <= ${limit}::int AND bytes_so_far <= ${pageBytes}::int ORDER BY place`,
    db.$queryRaw<{ total: number }[]>(count),
  ]);
  const tasks = firstWithin(pageBytes, rows.map(readTask), query.sizeOf ?? (() => 0));
  const last = (rows[0]?.found ?? 0) > tasks.length ? tasks.at(-1) : undefined;
  return { tasks, nextCursor: last ? cursorAt(last) : null, total: counted?.total ?? 0 };
}
