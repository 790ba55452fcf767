import { pino } from "pino";
import { buildEmptyStore, buildServer } from "@/scripts/lib/build.mjs";
import { loadConfig } from "@/server/core/config";
import { openPostgres } from "@/server/core/postgres/open";
import { cleanUp } from "../cleanup";
import { createDatabase, startPostgres } from "../postgres";

/** It gets hundreds of databases, each used for seconds, and is never crashed. */
const settings = { autovacuum: "off", wal_level: "minimal", max_wal_senders: 0, full_page_writes: "off" };

/** Gives the name of a migrated database: copying one is several times quicker than making one. */
async function makeTemplate(serverUrl: string) {
  const url = await createDatabase(serverUrl);
  await (await openPostgres(url, loadConfig({}), pino({ level: "silent" }))).close();
  return new URL(url).pathname.slice(1);
}

/** One server for the whole run, in which each store is a database. */
export async function setup() {
  const [postgres] = await Promise.all([startPostgres({ settings }), buildServer(), buildEmptyStore()]);
  process.env.TEST_POSTGRES_URL = postgres.url;
  process.env.TEST_POSTGRES_TEMPLATE = await makeTemplate(postgres.url);
  return cleanUp;
}
