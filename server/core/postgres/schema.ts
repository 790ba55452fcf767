import pg from "pg";
import { OperatorError } from "../errors";

export interface Schema {
  name: string;
  /** Whether names without a schema lead there as it is. */
  isDefault: boolean;
  holdsStore: boolean;
}

/** Tells a store from one that 0.1.0 made, which was in `public` whatever its URL said. */
const mark = "Made by a Berth that reads ?schema=";

export const markStore = (client: pg.Client) =>
  client.query(`COMMENT ON TABLE instance_values IS ${pg.escapeLiteral(mark)}`);

/** The schemas that hold Berth's tables, of those that this role may read. */
async function listStores(client: pg.Client) {
  const { rows } = await client.query<{ name: string; isMarked: boolean }>(
    `SELECT nspname AS name, obj_description(t.oid, 'pg_class') IS NOT DISTINCT FROM $1 AS "isMarked"
     FROM pg_class t JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relname = 'instance_values' AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT')`,
    [mark],
  );
  return rows;
}

/** 0.1.0 could leave empty tables in a schema of the search path, beside the real ones in `public`. */
async function firstInUse(client: pg.Client, names: string[]): Promise<string | undefined> {
  for (const name of names) {
    const { rowCount } = await client.query(
      `SELECT FROM ${pg.escapeIdentifier(name)}.instance_values LIMIT 1`,
    );
    if (rowCount) return name;
  }
  return names[0];
}

/** Where the store is, or else where it is to be made: in the schema that the URL names, or the search path's first. */
export async function findSchema(client: pg.Client, named: string | undefined): Promise<Schema> {
  const { rows } = await client.query<{ name: string }>("SELECT unnest(current_schemas(false)) AS name");
  const searchPath = rows.map(({ name }) => name);
  const wanted = named ? [named] : searchPath;

  const stores = await listStores(client);
  const found = wanted.filter((name) => stores.some((store) => store.name === name));
  const hasOldStore = stores.some(({ name, isMarked }) => name === "public" && !isMarked);
  if (hasOldStore && (named || found.length > 0)) found.push("public");

  const name = (await firstInUse(client, found)) ?? wanted[0];
  if (name) return { name, isDefault: name === searchPath[0], holdsStore: found.length > 0 };
  throw new OperatorError(
    "The database's search_path has no schema that this role may use. Create it, or add ?schema=NAME to DATABASE_URL.",
  );
}

export async function createSchema(client: pg.Client, name: string): Promise<void> {
  // `IF NOT EXISTS` alone needs the right to create schemas, even for one that exists.
  if ((await client.query("SELECT FROM pg_namespace WHERE nspname = $1", [name])).rowCount) return;
  await client.query(
    `SELECT pg_advisory_xact_lock(hashtext('berth schema')); CREATE SCHEMA IF NOT EXISTS ${pg.escapeIdentifier(name)}`,
  );
}
