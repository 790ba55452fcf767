// `npm run soak [-- --minutes 10]`: unruly callers on one replica, which must neither grow nor keep their connections.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Agent, setGlobalDispatcher } from "undici";
import { median } from "../bench/measure";
import { cleanUp, eventually, runBerth, spawnBerth } from "../support/berth";
import { startPostgres } from "../support/postgres";
import { newPostgresStore } from "../support/stores";
import { createCallers } from "./callers";

const { values } = parseArgs({ options: { minutes: { type: "string", default: "10" } } });
const minutes = Number(values.minutes);
assert(minutes > 0, "--minutes takes a number above 0");

const rounds = 15;
const callersOfEachKind = 4;
const poolSize = 10;

async function measure(berth) {
  // What counts is the heap that is left after a collection.
  berth.child.kill("SIGUSR2");
  await sleep(100);
  const response = await fetch(`${berth.url}/api/metrics`, { headers: { authorization: "Bearer soak" } });
  const lines = (await response.text()).split("\n");
  const read = (name: string) =>
    Number(lines.find((line) => line.startsWith(`berth_${name} `)).split(" ")[1]);
  const megabytes = (name: string) => Math.round(read(name) / 2 ** 20);
  return {
    heapMb: megabytes("nodejs_heap_size_used_bytes"),
    residentMb: megabytes("process_resident_memory_bytes"),
    streams: read("open_streams"),
    turns: read("running_turns"),
    sockets: read('nodejs_active_resources{type="TCPSocketWrap"}'),
  };
}

/** The first third is for caches to fill. The last may be only a little above the second. */
function assertFlat(samples, name: string, slackMb: number) {
  const [, middle, last] = [0, 1, 2].map((third) =>
    median(samples.slice((third * rounds) / 3, ((third + 1) * rounds) / 3).map((sample) => sample[name])),
  );
  console.log(`${name}: ${middle} in the middle third, ${last} in the last`);
  assert(last <= middle + slackMb, `${name} has grown by more than ${slackMb}`);
}

async function soak() {
  const berth = await spawnBerth({
    ...(await newPostgresStore((await startPostgres()).url)),
    BERTH_METRICS_TOKEN: "soak",
    BERTH_DATABASE_CONNECTIONS: poolSize,
    BERTH_LOG_LEVEL: "warn",
    NODE_OPTIONS: "--expose-gc --import=data:text/javascript,process.on('SIGUSR2',()=>gc())",
  });
  const connections = new Agent();
  setGlobalDispatcher(connections);
  const { callers, stopModel } = await createCallers(berth.url);

  let visits = 0;
  const samples = [];
  while (samples.length < rounds) {
    const roundMs = (minutes * 60_000) / rounds;
    const end = Date.now() + roundMs;
    const load = Object.values(callers).flatMap((visit) =>
      Array.from({ length: callersOfEachKind }, async () => {
        for (; Date.now() < end; visits++) await visit();
      }),
    );
    const [busy] = await Promise.all([sleep(roundMs / 2).then(() => measure(berth)), ...load]);

    // Under load, memory swings with the answers in flight. What a round leaves behind is what would leak.
    await eventually(async () => {
      const { turns, streams } = await measure(berth);
      assert(turns + streams === 0, `${turns} turns and ${streams} streams are left`);
    });
    // Or the long answer, which is kept for five seconds after it is read, would count in some rounds and not in others.
    await sleep(5000);
    const { heapMb, residentMb } = await measure(berth);
    samples.push({ heapMb, residentMb });
    console.log(JSON.stringify({ visits, busy, after: samples.at(-1) }));
  }

  await Promise.all([connections.destroy(), stopModel()]);
  setGlobalDispatcher(new Agent());
  await eventually(async () => {
    const { sockets } = await measure(berth);
    // The pool, the connection that listens, and this scrape's.
    assert(sockets <= poolSize + 2, `${sockets} sockets are left`);
  });

  assertFlat(samples, "heapMb", 4);
  assertFlat(samples, "residentMb", 40);
  assert.equal(berth.output(), "", "Berth logged warnings or errors");
  const books = await runBerth(["check"], berth.settings);
  assert.equal(books.code, 0, books.stdout);
  console.log(`Passed: ${visits} visits in ${minutes} min, with flat memory and no connection left.`);
}

await soak().finally(cleanUp);
