import { describe, expect, test } from "vitest";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { backUp, berthJson } from "@/test/support/backups";
import { eventually, runBerth } from "@/test/support/berth";
import { answerOf, userMessage } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { startPgBouncer } from "@/test/support/pgbouncer";
import { createDatabase, query } from "@/test/support/postgres";
import { at, nameOf, open, serveOneTask, storesIn } from "./helpers";

async function newDatabase() {
  const url = await createDatabase(process.env.TEST_POSTGRES_URL);
  await query(url, `ALTER DATABASE ${nameOf(url)} SET timezone = 'Asia/Kolkata'`);
  await query(url, `ALTER DATABASE ${nameOf(url)} SET DateStyle = 'SQL, DMY'`);
  return url;
}

describe.skipIf(!findProgram("pgbouncer"))("behind PgBouncer", () => {
  test.each(fullMatrix ? ["session", "transaction"] : ["transaction"])(
    "tasks and the commands work in %s mode",
    async (pool_mode) => {
      const { url } = await startPgBouncer(await newDatabase(), { pool_mode });
      const { berth, agent } = await serveOneTask(url);
      const texts = Array.from({ length: 12 }, (_, index) => `Number ${index}`);
      expect((await Promise.all(texts.map((text) => agent.send(text)))).map(answerOf)).toEqual(texts);

      const copy = at(new URL(`/${nameOf(await newDatabase())}`, url).href);
      const rotating = { ...at(url), BERTH_NEW_SECRET: "another secret, which is just as long as the first" };
      const [file, refused] = await Promise.all([backUp(at(url)), runBerth(["rotate-secret"], rotating)]);
      expect(refused.stderr).toContain("Berth is running");
      await berth.stop();
      await Promise.all([berthJson(["rotate-secret"], rotating), berthJson(["restore", file], copy)]);
      expect(await berthJson(["check"], copy)).toMatchObject({ ok: true });
    },
  );

  test.each([0, 1])(
    "transaction mode is noticed with server_round_robin = %i",
    async (server_round_robin) => {
      const { url } = await startPgBouncer(await newDatabase(), {
        pool_mode: "transaction",
        server_round_robin,
      });
      await Promise.all([1, 2].map(() => query(url, "SELECT pg_sleep(0.1)")));
      expect((await open(url)).warnings).toEqual([expect.stringContaining("transaction mode")]);
      await expect(open(`${url}?schema=app`)).rejects.toThrow(
        'Use session mode, or run: ALTER ROLE CURRENT_USER SET search_path = "app"',
      );
    },
  );

  test("session mode keeps a schema, and PgBouncer's own errors are an outage", async () => {
    const database = await newDatabase();
    const { url, admin } = await startPgBouncer(database, { pool_mode: "session" });
    const { berth, agent } = await serveOneTask(`${url}?schema=app`);
    expect(await storesIn(database)).toEqual(["app"]);

    for (const command of ["DISABLE", "KILL"]) await admin(`${command} ${nameOf(url)}`);
    expect((await agent.post("SendMessage", { message: userMessage("Hello") })).status).toBe(503);
    expect((await fetch(`${berth.url}/api/ready`)).status).toBe(503);
    for (const command of ["RESUME", "ENABLE"]) await admin(`${command} ${nameOf(url)}`);
    expect(answerOf(await eventually(() => agent.send("Back")))).toBe("Back");
  });
});
