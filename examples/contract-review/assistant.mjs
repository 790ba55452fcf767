// A legal assistant that has a contract reviewed by another agent, through the official A2A client.
// BERTH_KEY=… node assistant.mjs CARD_URL FILE
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { SendMessageRequest, Task } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";

const [cardUrl, file] = process.argv.slice(2);
const contract = await readFile(file, "utf8");

function fetchImpl(url, init) {
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${process.env.BERTH_KEY}`);
  return fetch(url, { ...init, headers });
}

const transports = [new JsonRpcTransportFactory({ fetchImpl })];
const reviewer = await new ClientFactory({ transports }).createFromUrl(cardUrl);

async function send(configuration) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: contract }] };
  return Task.toJSON(await reviewer.sendMessage(SendMessageRequest.fromJSON({ message, configuration })));
}

function report({ status, artifacts, metadata }) {
  if (status.state !== "TASK_STATE_COMPLETED") throw new Error(`The review ended as ${status.state}.`);
  for (const { text, data } of artifacts.flatMap(({ parts }) => parts))
    console.log(text ?? JSON.stringify(data));
  console.log(`Cost: ${metadata.berth.receipt.costMicroUsd} micro-USD`);
}

console.log("\nBlocking:");
report(await send({}));

console.log("\nPolling:");
let task = await send({ returnImmediately: true });
while (["TASK_STATE_SUBMITTED", "TASK_STATE_WORKING"].includes(task.status.state)) {
  console.log(task.status.state);
  await sleep(500);
  task = Task.toJSON(await reviewer.getTask({ id: task.id }));
}
report(task);
