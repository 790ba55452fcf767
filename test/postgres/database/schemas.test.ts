import { expect, test } from "vitest";
import { applyMigrations, inTransaction, readMigrations } from "@/server/core/migrate";
import { connectTo } from "@/server/core/postgres/open";
import { backUp, berthJson } from "@/test/support/backups";
import { runBerth } from "@/test/support/berth";
import { fullMatrix } from "@/test/support/matrix";
import { createDatabase, query } from "@/test/support/postgres";
import { at, nameOf, open, serveOneTask, storesIn } from "./helpers";

const newDatabase = () => createDatabase(process.env.TEST_POSTGRES_URL);
const onPath = (url: string, path: string) => `${url}?options=-c%20search_path%3D${path}`;
const users = ({ db }) => db.user.count();

/** The tables as 0.1.0 made them. */
async function migrateAsReleased(url: string) {
  const connection = await connectTo(url);
  const [released] = await readMigrations();
  await inTransaction(connection, () => applyMigrations(connection, [released])).finally(connection.close);
}

const putValue = (url: string) =>
  query(url, "INSERT INTO public.instance_values (name, value) VALUES ('kept', 'yes')");
const readValue = async ({ db }) => (await db.instanceValue.findUnique({ where: { name: "kept" } }))?.value;

test("a role that may use only the schema of its own name works there", async () => {
  const database = await newDatabase();
  const url = new URL(database);
  url.username = `of_${nameOf(database)}`;
  await query(database, `CREATE ROLE ${url.username} LOGIN; CREATE SCHEMA AUTHORIZATION ${url.username}`);
  await serveOneTask(url.href);
  expect(await storesIn(database)).toEqual([url.username]);
});

test.runIf(fullMatrix)(
  "?schema= makes the schema, and the commands keep to it while a neighbour serves",
  async () => {
    const database = await newDatabase();
    const [mine, copy] = [`${database}?schema=My%20App`, `${database}?schema=copy`];
    await serveOneTask(database);
    const { berth } = await serveOneTask(`${mine}&application_name=ours`);

    const rotating = { ...at(mine), BERTH_NEW_SECRET: "another secret, which is just as long as the first" };
    const [file, refused] = await Promise.all([backUp(at(mine)), runBerth(["rotate-secret"], rotating)]);
    expect(refused.stderr).toContain("Berth is running");
    await berth.stop();
    await Promise.all([berthJson(["rotate-secret"], rotating), berthJson(["restore", file], at(copy))]);
    expect(await berthJson(["check"], at(copy))).toMatchObject({ ok: true });

    expect(await storesIn(database)).toEqual(["My App", "copy", "public"]);
    expect(await open(copy, users)).toEqual({ found: 1, warnings: [] });
    await expect(open(mine)).rejects.toThrow("BERTH_SECRET is not the secret");
  },
);

test("a search_path in the options is followed, and one that leads nowhere is explained", async () => {
  const database = await newDatabase();
  await expect(open(onPath(database, "app"))).rejects.toThrow("search_path has no schema");
  await query(database, "CREATE SCHEMA app");
  expect((await open(onPath(database, "app"), users)).found).toBe(0);
  expect(await storesIn(database)).toEqual(["app"]);
});

test("tables that 0.1.0 made in public stay in use under ?schema=, at every start", async () => {
  const database = await newDatabase();
  await migrateAsReleased(database);
  await putValue(database);
  await query(database, "CREATE SCHEMA app");
  for (let start = 0; start < 2; start++) {
    expect(await open(`${database}?schema=app`, readValue)).toEqual({
      found: "yes",
      warnings: [expect.stringContaining('are in "public"')],
    });
  }
  expect(await storesIn(database)).toEqual(["public"]);
});

test("neither a new schema on the search path nor the empty tables that 0.1.0 left in it hide the store", async () => {
  const database = await newDatabase();
  await query(database, "CREATE SCHEMA berth");
  await migrateAsReleased(onPath(database, "public"));
  await putValue(database);
  expect((await open(database, readValue)).found).toBe("yes");

  await migrateAsReleased(onPath(database, "berth"));
  expect(await storesIn(database)).toEqual(["berth", "public"]);
  for (const url of [database, onPath(database, "berth")])
    expect((await open(url, readValue)).found).toBe("yes");
});
