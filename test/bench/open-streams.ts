import assert from "node:assert/strict";
import { gate, startModelServer } from "../support/model-server";
import { newPostgresStore } from "../support/stores";
import { joined } from "./load";
import { conclude, figure } from "./measure";
import { residentKb, startBerthSide } from "./sides";

/** Opens streams, a hundred at a time, as far as their first text. */
async function open(count: number, begin: (index: number) => AsyncGenerator<string>) {
  const streams = Array.from({ length: count }, (_, index) => begin(index));
  for (let from = 0; from < count; from += 100) {
    await Promise.all(
      streams
        .slice(from, from + 100)
        .map(async (texts) => assert.equal((await texts.next()).value, "Begun.")),
    );
  }
  return streams;
}

async function hold(postgresUrl: string, tasks: number, subscribers: number) {
  const rest = gate();
  const model = await startModelServer(({ lastText }) => ({
    text: lastText === "warm" ? "Warm." : ["Begun.", rest, " Ended."],
  }));
  // One workspace is never given all of the slots.
  const limits = { BERTH_WORKER_TURNS: 2 * tasks, BERTH_MAX_STREAMS: tasks + subscribers };
  const berth = await startBerthSide({ ...(await newPostgresStore(postgresUrl)), ...limits }, model);
  for (let i = 0; i < 10; i++)
    await Promise.all(Array.from({ length: 50 }, () => joined(berth.stream("warm"))));

  const before = residentKb(berth);
  const streams = await open(tasks, () => berth.stream("hold"));
  const running = (await berth.call("ListTasks", { pageSize: 100, status: "TASK_STATE_WORKING" })).tasks;
  streams.push(...(await open(subscribers, (index) => berth.subscribe(running[index % running.length].id))));
  const each = (residentKb(berth) - before) / streams.length;

  rest.open();
  await Promise.all(streams.map(async (texts) => assert.equal(await joined(texts), " Ended.")));
  conclude(
    `${figure(streams.length)} streams of ${figure(tasks)} running model calls: all whole, ${figure(each)} KB each`,
  );
  await berth.kill();
}

export async function openStreams(postgresUrl: string) {
  console.log("\nOpen streams on one replica, by the growth of its resident memory");
  await hold(postgresUrl, 100, 1900);
  await hold(postgresUrl, 100, 9900);
  await hold(postgresUrl, 2000, 0);
}
