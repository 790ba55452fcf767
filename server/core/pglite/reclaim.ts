import type { Transaction } from "@electric-sql/pglite";
import { megabyte } from "./reserve";
import type { Room } from "./room";

type Connection = Pick<Transaction, "exec" | "query">;

interface Table {
  name: string;
  /** With its indexes and its large values. */
  bytes: number;
  freeBytes: number;
}

/** What is left at the end of a page that is in use holds no new row, and is not counted. */
const tablesSql = `
  SELECT t.oid::regclass::text AS name, pg_total_relation_size(t.oid)::float8 AS bytes, (
    SELECT coalesce(sum(avail), 0)::float8 FROM unnest(ARRAY[t.oid, nullif(t.reltoastrelid, 0)]) AS part, pg_freespace(part)
    WHERE avail >= 4096
  ) AS "freeBytes"
  FROM pg_class t WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace`;

async function measureTables(pg: Connection): Promise<Table[]> {
  try {
    await pg.exec("BEGIN; CREATE EXTENSION pg_freespacemap");
    return (await pg.query<Table>(tablesSql)).rows;
  } finally {
    // The extension is no part of the schema.
    await pg.exec("ROLLBACK");
  }
}

/**
 * Turns deleted rows into room. A table that is largely empty is rewritten, which gives its room back to the
 * disk, but needs room for a copy of what is left. The free pages of the others are counted as room.
 */
export async function reclaim(pg: Connection, room: Room): Promise<void> {
  await pg.exec("VACUUM");
  await pg.exec("CHECKPOINT");
  let reusable = 0;
  for (const { name, bytes, freeBytes } of await measureTables(pg)) {
    const isWorthIt = freeBytes >= Math.max(megabyte, bytes / 4);
    if (isWorthIt && bytes - freeBytes < room.reserve.bytesFor("table")) await pg.exec(`VACUUM FULL ${name}`);
    else reusable += freeBytes;
  }
  room.setReusable(reusable);
}
