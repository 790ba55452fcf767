// The kinds of caller in the soak. Each function is one visit, and throws only if Berth misbehaves.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { caller, collect, streamedText, userMessage } from "../support/caller";
import { issueModelKey } from "../support/model-agent";
import { startModelServer } from "../support/model-server";
import { signUp } from "../support/owner";

const words = Array.from({ length: 20 }, (_, i) => `word ${i} `.repeat(40));
/** More than a socket's buffers hold, so that a reader who stalls really holds the server up. */
const longAnswer = Array.from({ length: 256 }, () => "long ".repeat(6400));

async function* slowly() {
  for (const word of words) yield await sleep(20, word);
}

export async function createCallers(url: string) {
  const model = await startModelServer(({ lastText }) => {
    model.requests.length = 0;
    return { text: lastText === "At length" ? longAnswer : slowly() };
  });
  const owner = await signUp(url);
  const key = await issueModelKey(owner, model);
  const agent = caller(key);
  const long = await agent.send("At length");
  assert.equal(long.status.state, "TASK_STATE_COMPLETED");

  const call = (method: string, params: unknown) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const headers = {
    authorization: `Bearer ${key.key}`,
    "a2a-version": "1.0",
    "content-type": "application/json",
  };

  /** Sends a request, reads nothing for a while, and hangs up. */
  async function stall(body: string, more: Record<string, string | number>) {
    const all = Object.entries({ host: "berth", "content-length": body.length, ...headers, ...more });
    const socket = connect(Number(new URL(url).port), "127.0.0.1")
      .on("error", () => {})
      .pause();
    socket.write(
      `POST /api/a2a/rpc HTTP/1.1\r\n${all.map((pair) => pair.join(": ")).join("\r\n")}\r\n\r\n${body}`,
    );
    await sleep(3000);
    socket.destroy();
  }

  const callers = {
    async readsToTheEnd() {
      assert.equal(streamedText(await collect(agent.sendStreaming("Go"))), words.join(""));
    },
    async disconnectsAndResumes() {
      const stream = agent.sendStreaming("Go");
      const { value: first } = await stream.next();
      await stream.return();
      assert.equal(streamedText(await collect(agent.subscribe(first.task.id, first.id))), words.join(""));
    },
    async givesUpWaiting() {
      await agent
        .post("SendMessage", { message: userMessage("Go") }, {}, AbortSignal.timeout(100))
        .catch(() => {});
      await sleep(400);
    },
    async cancels() {
      await agent.rpc("CancelTask", { id: (await agent.start("Go")).id });
      await sleep(200);
    },
    async dropsItsWebSocket() {
      const socket = new WebSocket(`${url}/api/a2a/ws`, { headers });
      await once(socket, "open");
      socket.send(call("SendStreamingMessage", { message: userMessage("Go") }));
      await once(socket, "message");
      socket.terminate();
      await sleep(400);
    },
    async closesTheDashboard() {
      const feed = await owner.api.watchTasks();
      await sleep(500);
      await feed.body.cancel();
    },
    stopsReading: () => stall(call("SubscribeToTask", { id: long.id }), { "last-event-id": 1 }),
    stopsSending: () => stall("{", { "content-length": 1000 }),
    sendsTooMuch: () => stall("{", { "content-length": 2 ** 30 }),
  };
  return { callers, stopModel: model.stop };
}
