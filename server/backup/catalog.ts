// What is in a store is read from the database itself, so a new table needs no change in this folder.
import { OperatorError } from "../core/errors";
import { readMigrations, type ScriptConnection } from "../core/migrate";
import { secretCheckName } from "../core/instance-secret";

export interface Table {
  name: string;
  /** Those that can be large. */
  longColumns: string[];
  /** The tables that its foreign keys point at. */
  parents: string[];
}

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** What the migrations have ever made. A database may hold other things too, which are not Berth's to touch. */
export async function ownNames(kind: "TABLE" | "FUNCTION"): Promise<string[]> {
  const made = new RegExp(`CREATE (?:OR REPLACE )?${kind} "?(\\w+)`, "g");
  return (await readMigrations()).flatMap(({ sql }) =>
    [...sql.matchAll(made)].flatMap(([, name]) => name ?? []),
  );
}

/** Berth's tables, each after those that it points at. */
export async function listTables(connection: ScriptConnection): Promise<Table[]> {
  const { rows } = await connection.query<Table>(
    `SELECT relname::text AS name,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = t.oid AND atttypid IN ('text'::regtype, 'bytea'::regtype) AND NOT attisdropped) AS "longColumns",
       ARRAY(SELECT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid
             WHERE conrelid = t.oid AND confrelid <> t.oid) AS parents
     FROM pg_class t
     WHERE relkind = 'r' AND pg_table_is_visible(oid) AND relname = ANY($1::text[])
     ORDER BY relname`,
    [await ownNames("TABLE")],
  );
  const withParents = (table: Table): Table[] => [
    ...rows.filter(({ name }) => table.parents.includes(name)).flatMap(withParents),
    table,
  ];
  return [...new Set(rows.flatMap(withParents))];
}

/** The value by which the store recognises its secret. */
export async function readSecretCheck(connection: ScriptConnection, tables: Table[]): Promise<string> {
  const sql = "SELECT value FROM instance_values WHERE name = $1";
  const [row] =
    tables.length > 0 ? (await connection.query<{ value: string }>(sql, [secretCheckName])).rows : [];
  if (!row) throw new OperatorError("Berth has never run on this database.");
  return row.value;
}
