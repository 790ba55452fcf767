import { buildEmptyStore, buildServer } from "@/scripts/lib/build.mjs";
import { cleanUp } from "../cleanup";
import { startPostgres } from "../postgres";

/** One server for the whole run, in which each store is a database. */
export async function setup() {
  const [postgres] = await Promise.all([startPostgres(), buildServer(), buildEmptyStore()]);
  process.env.TEST_POSTGRES_URL = postgres.url;
  return cleanUp;
}
