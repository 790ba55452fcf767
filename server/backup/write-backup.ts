import { version } from "@/package.json";
import { appliedMigrations, inTransaction, type ScriptConnection } from "../core/migrate";
import { format, saveBackup } from "./backup-file";
import { listTables, readSecretCheck, type Table } from "./catalog";
import { scanTable } from "./scan-table";

/** Writes the store as it is at one moment, whatever replicas do meanwhile. Gives the number of rows. */
export function writeBackup(
  connection: ScriptConnection,
  file: string,
  onProgress: (table: string, rows: number) => void,
): Promise<number> {
  let count = 0;
  async function* rowsOf(table: Table) {
    for await (const rows of scanTable<{ json: string }>(connection, table, "row_to_json(t)::text AS json")) {
      yield* rows.map(({ json }) => json);
      onProgress(table.name, (count += rows.length));
    }
  }

  return inTransaction(connection, async () => {
    await connection.exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    const tables = await listTables(connection);
    await saveBackup(file, {
      header: {
        ...format,
        berthVersion: version,
        createdAt: new Date().toISOString(),
        secretCheck: await readSecretCheck(connection, tables),
        migrations: await appliedMigrations(connection),
      },
      tables: tables.map((table) => ({ name: table.name, rows: rowsOf(table) })),
    });
    return count;
  });
}
