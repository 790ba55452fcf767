import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { backUp, tablesIn } from "@/test/support/backups";
import { fillEveryTable } from "@/test/support/every-row";

let run;
beforeAll(async () => {
  run = await fillEveryTable({ BERTH_LOG_LEVEL: "debug" });
});

const leaksIn = (text: string) =>
  [...run.secrets, run.settings.BERTH_SECRET].filter((secret) => text.includes(secret));

test("the run has put a row in every table", async () => {
  const tables = Object.entries(tablesIn(await backUp(run.settings)));
  expect(tables.filter(([, rows]) => rows.length === 0)).toEqual([]);
});

test("the log is JSON with request and task ids, and holds no key, token, password or provider secret", () => {
  const lines = run.log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ requestId: expect.any(String), path: "/api/a2a/cards/berth_card_***/" }),
  );
  expect(lines).toContainEqual(expect.objectContaining({ taskId: expect.any(String) }));
  expect(leaksIn(run.log)).toEqual([]);
});

test("nor does a dump of the database", () => {
  const dump = execFileSync(join(findProgram("postgres"), "../pg_dump"), [run.settings.DATABASE_URL], {
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  expect(dump).toContain("Which port?");
  expect(leaksIn(dump)).toEqual([]);
});
