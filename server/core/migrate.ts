import { createHash, randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { OperatorError } from "./errors";
import { packageRoot } from "./package-root";

export interface Migration {
  name: string;
  sql: string;
}

/** One connection. Prisma's own cannot run a script of many statements. */
export interface ScriptConnection {
  exec(script: string): Promise<unknown>;
  query<Row>(sql: string, values?: unknown[]): Promise<{ rows: Row[] }>;
  close(): Promise<void>;
}

export async function readMigrations(): Promise<Migration[]> {
  const folder = join(packageRoot, "prisma/migrations");
  const names = (await readdir(folder)).filter((name) => /^\d+_/.test(name)).sort();
  return Promise.all(
    names.map(async (name) => ({ name, sql: await readFile(join(folder, name, "migration.sql"), "utf8") })),
  );
}

/** The lock and the table are Prisma's own, so `prisma migrate status` understands the result. */
const prepare = `
  SELECT pg_advisory_xact_lock(72707369);
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

export async function inTransaction<T>(connection: ScriptConnection, work: () => Promise<T>): Promise<T> {
  await connection.exec("BEGIN");
  try {
    const result = await work();
    await connection.exec("COMMIT");
    return result;
  } catch (error) {
    await connection.exec("ROLLBACK");
    throw error;
  }
}

/** The names of those that the database has had. Throws if one is unknown to this version. */
export async function appliedMigrations(connection: ScriptConnection): Promise<string[]> {
  const known = await readMigrations();
  const { rows } = await connection.query<{ name: string }>(
    "SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL ORDER BY name",
  );
  const unknown = rows.find((row) => !known.some(({ name }) => name === row.name));
  if (!unknown) return rows.map(({ name }) => name);
  throw new OperatorError(
    `A newer Berth has migrated this database (${unknown.name}). Upgrade Berth to use it.`,
  );
}

/** Applies those that are missing, within a transaction that is open. Replicas that start together take turns. */
export async function applyMigrations(connection: ScriptConnection, migrations: Migration[]): Promise<void> {
  await connection.exec(prepare);
  const applied = await appliedMigrations(connection);
  for (const { name, sql } of migrations) {
    if (applied.includes(name)) continue;
    await connection.exec(sql);
    await connection.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), createHash("sha256").update(sql).digest("hex"), name],
    );
  }
}

/** Applies all that is missing, or nothing. */
export const migrate = (connection: ScriptConnection) =>
  inTransaction(connection, async () => applyMigrations(connection, await readMigrations()));
