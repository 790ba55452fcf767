import { secretCheck, wrongSecret } from "../core/instance-secret";
import { inTransaction, type ScriptConnection } from "../core/migrate";
import type { Secrets } from "../core/secrets";
import { refuseWhileServing } from "../core/serving";
import { listTables, quoted, readSecretCheck, type Table } from "./catalog";
import { scanTable } from "./scan-table";

async function resealColumn(
  connection: ScriptConnection,
  table: Table,
  column: string,
  change: (sealed: string) => string,
) {
  const update = `
    UPDATE ${quoted(table.name)} t SET ${quoted(column)} = changed.sealed
    FROM unnest($1::text[]::tid[], $2::text[]) AS changed (place, sealed)
    WHERE t.ctid = changed.place`;
  const columns = `ctid::text AS place, ${quoted(column)} AS sealed`;

  let count = 0;
  for await (const rows of scanTable<{ place: string; sealed: string | null }>(connection, table, columns)) {
    const changed = rows.flatMap(({ place, sealed }) =>
      sealed === null ? [] : { place, sealed: change(sealed) },
    );
    await connection.query(update, [changed.map(({ place }) => place), changed.map(({ sealed }) => sealed)]);
    count += changed.length;
  }
  return count;
}

/** Moves every `sealed_*` column from one secret to another, or none. Gives the number of values. */
export function reseal(connection: ScriptConnection, from: Secrets, to: Secrets): Promise<number> {
  return inTransaction(connection, async () => {
    await refuseWhileServing(connection);
    const tables = await listTables(connection);
    const found = await readSecretCheck(connection, tables);
    const next = secretCheck(to);
    if (found === next.value) return 0;
    if (found !== secretCheck(from).value) throw wrongSecret();

    // This comes first, so that a replica that starts meanwhile waits for the outcome.
    await connection.query("UPDATE instance_values SET value = $2 WHERE name = $1", [next.name, next.value]);
    // Their cookies were encrypted under the old secret.
    if (tables.some(({ name }) => name === "sessions")) await connection.exec("DELETE FROM sessions");
    let count = 0;
    for (const table of tables) {
      for (const column of table.longColumns.filter((name) => name.startsWith("sealed_"))) {
        count += await resealColumn(connection, table, column, (sealed) => to.seal(from.open(sealed)));
      }
    }
    return count;
  });
}
