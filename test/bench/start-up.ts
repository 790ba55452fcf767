import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { buildAll } from "@/scripts/lib/build.mjs";
import { spawnBerth, tempDir } from "../support/berth";
import { newPostgresStore } from "../support/stores";
import { conclude, figure, millisecondsOf } from "./measure";
import { residentKb } from "./sides";

/** Only Linux tells. */
const peakKb = ({ pid }) =>
  process.platform === "linux"
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1])
    : NaN;

/** With the dashboard, as people run it. */
export async function startUp(postgresUrl: string) {
  await buildAll();
  const embedded = { BERTH_DATA_DIR: tempDir() };
  console.log("\nTime until ready, and resident memory ten seconds after a first page");
  for (const [name, store] of [
    ["Embedded, first start", embedded],
    ["Embedded, later start", embedded],
    ["PostgreSQL", await newPostgresStore(postgresUrl)],
  ]) {
    let berth;
    const elapsed = await millisecondsOf(
      async () => (berth = await spawnBerth({ ...store, BERTH_DASHBOARD: "on" })),
    );
    await fetch(`${berth.url}/login`);
    await sleep(10_000);
    conclude(
      `${name}: ${figure(elapsed / 1000)} s, ${figure(residentKb(berth) / 1024)} MB, at most ${figure(peakKb(berth) / 1024)} MB`,
    );
    await berth.kill();
  }
}
