import { describeError, OperatorError } from "../core/errors";
import {
  appliedMigrations,
  applyMigrations,
  inTransaction,
  readMigrations,
  type ScriptConnection,
} from "../core/migrate";
import { refuseWhileServing } from "../core/serving";
import { madeByNewerBerth, type Backup } from "./backup-file";
import { listTables, ownNames, quoted } from "./catalog";
import { inBatches } from "./scan-table";

/** A store that Berth has merely started on counts as empty: it holds only its own signing keys and the like. */
async function clearEmptyStore(connection: ScriptConnection): Promise<void> {
  const tables = await listTables(connection);
  if (tables.length === 0) return;

  await connection.exec("LOCK TABLE users, workspaces");
  const { rows } = await connection.query("SELECT FROM users UNION ALL SELECT FROM workspaces LIMIT 1");
  if (rows.length > 0) {
    throw new OperatorError("This store has data. Restore into a new BERTH_DATA_DIR or an empty database.");
  }
  await refuseWhileServing(connection);
  // This throws unless the tables are really Berth's, and of a version that this one knows.
  await appliedMigrations(connection);
  await connection.exec(
    `DROP TABLE _prisma_migrations, ${tables.map(({ name }) => quoted(name)).join(", ")}`,
  );
  for (const name of await ownNames("FUNCTION"))
    await connection.exec(`DROP FUNCTION IF EXISTS ${quoted(name)}`);
}

/**
 * Builds the schema as it was when the backup was made, fills it, and migrates it to today's, all in one
 * transaction. So a migration is all that an old backup ever needs. Gives the number of rows.
 */
export async function restoreStore(
  connection: ScriptConnection,
  { header, tables }: Backup,
  onProgress: (table: string, rows: number) => void,
): Promise<number> {
  const migrations = await readMigrations();
  const then = migrations.filter(({ name }) => header.migrations.includes(name));
  if (then.length < header.migrations.length) throw madeByNewerBerth();

  return inTransaction(connection, async () => {
    await clearEmptyStore(connection);
    await applyMigrations(connection, then);

    let count = 0;
    for await (const { name, rows } of tables) {
      const sql = `INSERT INTO ${quoted(name)} SELECT * FROM json_populate_recordset(NULL::${quoted(name)}, $1::text::json)`;
      for await (const batch of inBatches(rows, (row) => row.length)) {
        await connection.query(sql, [`[${batch.join(",")}]`]).catch((error) => {
          throw new OperatorError(
            `Cannot restore ${name}, so the backup may be damaged: ${describeError(error)}.`,
          );
        });
        onProgress(name, (count += batch.length));
      }
    }

    await applyMigrations(connection, migrations);
    // Without statistics, the first queries would be planned for empty tables.
    for (const { name } of await listTables(connection)) await connection.exec(`ANALYZE ${quoted(name)}`);
    return count;
  });
}
