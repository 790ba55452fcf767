import type { ScriptConnection } from "../core/migrate";
import { quoted, type Table } from "./catalog";

const batchBytes = 2 ** 20;

/** Groups items until they add up to `batchBytes`, so that memory stays flat however large or many they are. */
export async function* inBatches<Item>(items: AsyncIterable<Item>, sizeOf: (item: Item) => number) {
  let batch: Item[] = [];
  let bytes = 0;
  for await (const item of items) {
    batch.push(item);
    bytes += sizeOf(item);
    if (bytes < batchBytes) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

/** Where each row is and about how large, which PostgreSQL knows without reading its long values. */
async function* locateRows(connection: ScriptConnection, { name, longColumns }: Table) {
  const size = ["300", ...longColumns.map((column) => `coalesce(octet_length(${quoted(column)}), 0)`)].join(
    " + ",
  );
  await connection.exec(
    `DECLARE scan NO SCROLL CURSOR FOR SELECT ctid::text, ${size} AS size FROM ${quoted(name)}`,
  );
  for (;;) {
    const { rows } = await connection.query<{ ctid: string; size: number }>("FETCH 5000 FROM scan");
    if (rows.length === 0) break;
    yield* rows;
  }
  await connection.exec("CLOSE scan");
}

/** The `columns` of every row of the table, which is called `t` there. It needs an open transaction. */
export async function* scanTable<Row>(connection: ScriptConnection, table: Table, columns: string) {
  const sql = `SELECT ${columns} FROM ${quoted(table.name)} t WHERE ctid = ANY($1::text[]::tid[])`;
  for await (const batch of inBatches(locateRows(connection, table), ({ size }) => size)) {
    yield (await connection.query<Row>(sql, [batch.map(({ ctid }) => ctid)])).rows;
  }
}
