/** It reads a process's CPU time and peak memory from /proc, so it needs Linux. */
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { signUp } from "../support/owner";
import { query } from "../support/postgres";
import { newEmbeddedStore, newPostgresStore } from "../support/stores";
import { compare, conclude, figure, median, medianOf, millisecondsOf } from "./measure";
import { residentKb, startBerthSide, startReleaseSide } from "./sides";

const MB = 1e6;
const heap = { NODE_OPTIONS: "--max-old-space-size=1024" };

/** A size here is that of the request, in which the file is base64. */
const newFile = (size: number) => randomBytes(size * 0.75).toString("base64");

async function echo(side, raw: string) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ raw, filename: "scan.bin" }] };
  const { task } = await side.call("SendMessage", { message });
  assert.ok(task.artifacts[0].parts[0].raw === raw);
}

function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /, "").split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** Of Berth, and of the database's processes that serve it. */
async function cpuMsDuring(side, work: () => Promise<void>) {
  const backends =
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'berth%'";
  const read = async () =>
    [side, ...(await query(side.settings.DATABASE_URL, backends))].map(
      ({ pid }) => [pid, cpuMsOf(pid)] as const,
    );
  const before = new Map(await read());
  await work();
  return (await read()).reduce((sum, [pid, ms]) => sum + ms - (before.get(pid) ?? 0), 0);
}

const storedBy = async ({ settings }) =>
  (await query(settings.DATABASE_URL, "SELECT pg_database_size(current_database())::float8 AS size"))[0].size;

async function bySize(postgresUrl: string) {
  console.log(
    "\nEchoes of one size, on a fresh process: median ms, peak memory gained, and bytes stored for each of the file's",
  );
  for (const size of [2, 5, 10, 19]) {
    const side = await startBerthSide({ ...(await newPostgresStore(postgresUrl)), ...heap });
    await echo(side, newFile(0.1 * MB));
    const [restingKb, storedBefore] = [residentKb(side), await storedBy(side)];
    const files = Array.from({ length: 5 }, () => newFile(size * MB));
    await echo(side, files.pop());
    const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${side.pid}/status`, "utf8"))[1]);
    const ms = await medianOf(files.length, () => millisecondsOf(() => echo(side, files.pop())));
    const growth = ((await storedBy(side)) - storedBefore) / (5 * size * 0.75 * MB);
    console.log(
      `  ${String(size).padStart(2)} MB: ${figure(ms)} ms, ${figure((peakKb - restingKb) / 1000)} MB, ${figure(growth)}×`,
    );
    await side.kill();
  }
}

/** In a thread of its own, so that the small task's time does not include this client's work on the large ones. */
const flood = `
  const { workerData: { url, key }, parentPort } = require("node:worker_threads");
  const { randomBytes, randomUUID } = require("node:crypto");
  Promise.all(Array.from({ length: 20 }, async () => {
    const raw = randomBytes(14.25e6).toString("base64");
    const params = { message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ raw }] } };
    const response = await fetch(url, {
      method: "POST",
      headers: { authorization: "Bearer " + key, "content-type": "application/json", "a2a-version": "1.0" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params }),
    });
    const { result, error } = await response.json();
    if (result?.task.artifacts?.[0].parts[0].raw === raw) return "completed";
    return response.headers.has("retry-after") ? "told to retry" : JSON.stringify(error ?? result.task.status);
  })).then((ends) => parentPort.postMessage(ends));`;

async function besideTwenty(name: string, store) {
  const side = await startBerthSide({ ...store, ...heap });
  const neighbour = await signUp(side.url);
  const { key } = await neighbour.issueKey((await neighbour.createAgent()).id);
  let ends: string[] | undefined;
  new Worker(flood, { eval: true, workerData: { url: `${side.url}/api/a2a/rpc`, key } }).on(
    "message",
    (all) => (ends = all),
  );
  const waits = [];
  for (; !ends; await sleep(100)) waits.push(await millisecondsOf(side.echo));

  assert.deepEqual(
    ends.filter((end) => end !== "completed" && end !== "told to retry"),
    [],
  );
  const completed = ends.filter((end) => end === "completed").length;
  console.log(
    `  ${name}: ${figure(median(waits))} ms, and ${figure(Math.max(...waits))} at worst; ${completed} completed, ${20 - completed} told to retry`,
  );
  await side.kill();
}

export async function files(postgresUrl: string) {
  await bySize(postgresUrl);

  const sides = {
    Berth: await startBerthSide({ ...(await newPostgresStore(postgresUrl)), ...heap }),
    "Berth 0.1.0": await startReleaseSide({ ...(await newPostgresStore(postgresUrl)), ...heap }),
  };
  const measure = (side) => cpuMsDuring(side, () => echo(side, newFile(19 * MB)));
  const medians = await compare("CPU for a 19 MB echo, the database's included, ms", sides, measure, {
    rounds: 3,
    warmUps: 1,
  });
  conclude(`${figure(medians.Berth / medians["Berth 0.1.0"])}× the CPU of 0.1.0`);

  console.log("\nA small task beside another workspace's twenty 19 MB sends at once");
  await besideTwenty("PostgreSQL", await newPostgresStore(postgresUrl));
  await besideTwenty("Embedded", await newEmbeddedStore());
}
