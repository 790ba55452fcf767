import { pino } from "pino";
import { expect } from "vitest";
import { loadConfig } from "@/server/core/config";
import { openCore, type Core } from "@/server/core/core";
import { startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { host } from "@/test/support/hosting";
import { signUp } from "@/test/support/owner";
import { query } from "@/test/support/postgres";
import { testSecret } from "@/test/support/stores";

export const at = (DATABASE_URL: string) => ({
  DATABASE_URL,
  BERTH_SECRET: testSecret,
  BERTH_LOG_LEVEL: "silent",
});

/** Opens the database as a start does, and gives what `look` finds there, and what the start warned of. */
export async function open<Found>(url: string, look?: (core: Core) => Promise<Found>) {
  const warnings: string[] = [];
  const log = pino({ level: "warn" }, { write: (line) => warnings.push(JSON.parse(line).msg) });
  const core = await openCore(loadConfig(at(url)), log);
  try {
    return { found: await look?.(core), warnings };
  } finally {
    await core.close();
  }
}

/** Starts Berth, and runs a task whose times must be those of the clock. */
export async function serveOneTask(url: string) {
  const berth = await startBerth(at(url));
  const owner = await signUp(berth.url);
  const agent = await host(owner, { kind: "module", name: "echo" });
  const task = await agent.send("Hello");
  expect(answerOf(task)).toBe("Hello");

  const [{ now }] = await berth.services.db.$queryRaw`SELECT now()`;
  const [{ createdAt }] = (await owner.api.listTasks({ query: {} })).items;
  for (const time of [now, createdAt, task.status.timestamp])
    expect(Math.abs(new Date(time).getTime() - Date.now())).toBeLessThan(20 * 60_000);
  return { berth, owner, agent };
}

/** The schemas that have Berth's tables. */
export const storesIn = async (url: string) =>
  (await query(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'tasks' ORDER BY 1")).map(
    ({ schemaname }) => schemaname,
  );

export const nameOf = (url: string) => new URL(url).pathname.slice(1);
