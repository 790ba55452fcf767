/** What Berth does with a connector that does not keep to the protocol or to the limits. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { beforeAll, expect, test } from "vitest";
import { dial, socketUrls } from "@/server/cli/connect/dial";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { connectedAgent, programOf, startConnector } from "@/test/support/connector";
import { statusText } from "@/test/support/hosting";
import { signUp } from "@/test/support/owner";

let url, owner;
beforeAll(async () => {
  ({ url } = await startBerth({ BERTH_MAX_OUTPUT_BYTES: 20_000, BERTH_MAX_REQUEST_BYTES: 20_000 }));
  owner = await signUp(url);
});

const open = (token: string) => dial(socketUrls(url), token, 60_000);

/** A connector whose frames the test writes. */
async function byHand(token: string, hello = {}) {
  const { socket } = await open(token);
  const frames = [];
  socket.on("message", (data) => frames.push(JSON.parse(String(data))));
  const status = { code: programOf({}).code, loadError: null, isLeaving: false };
  socket.send(
    JSON.stringify({
      type: "hello",
      id: randomUUID(),
      host: "here",
      turns: 1,
      status,
      taskIds: [],
      ...hello,
    }),
  );
  const next = (type: string) => eventually(() => frames.find((frame) => frame.type === type) ?? false);
  await next("welcome");
  let position = 0;
  const say = ({ taskId, seq }, ...messages) =>
    messages.forEach((message) =>
      socket.send(
        `${JSON.stringify({ type: "message", taskId, seq, position: ++position })}\n${JSON.stringify(message)}`,
      ),
    );
  return { socket, frames, next, say };
}

const answer = (text: string) => [{ type: "event", event: { type: "text", text } }, { type: "end" }];

test("a connector token opens nothing but the socket, and nothing else opens that", async () => {
  const agent = await connectedAgent(owner);
  const headers = { authorization: `Bearer ${agent.token}` };
  expect((await fetch(`${url}/api/v1/agents`, { headers })).status).toBe(401);
  expect((await agent.post("ListTasks", {}, headers)).status).toBe(401);
  for (const token of [agent.access.key, owner.token])
    await expect(open(token)).rejects.toMatchObject({ status: 401 });
  expect((await fetch(`${url}/api/connect`, { headers })).status).toBe(426);
});

test("a connector can touch only the turns that it holds, even with another's id", async () => {
  const [agent, other] = [await connectedAgent(owner), await connectedAgent(owner)];
  const id = randomUUID();
  const holder = await byHand(agent.token, { id });
  const task = await agent.start("Go");
  const run = await holder.next("run");

  const second = await owner.api.createConnectorToken({ params: agent.agent, body: { name: "Second" } });
  for (const token of [other.token, second.token]) {
    const stranger = await byHand(token, { id, taskIds: [task.id] });
    await stranger.next("stop");
    stranger.say(run, ...answer("Wrong"));
    stranger.socket.close(1000);
    await once(stranger.socket, "close");
    expect(stranger.frames.map(({ type }) => type)).toEqual(["welcome", "stop"]);
  }
  holder.say({ ...run, seq: run.seq + 1 }, ...answer("Of another run"));
  holder.say(run, ...answer("Right"));
  expect(answerOf(await agent.until(task.id, "COMPLETED"))).toBe("Right");
});

const nested = (depth: number) => (depth === 0 ? 1 : [nested(depth - 1)]);

test.each([
  ["a negative count", { type: "usage", inputTokens: -1, outputTokens: 0 }, "cannot read"],
  [
    "a model's reply of its own making",
    { type: "note", note: { kind: "model-reply", name: "a", value: {} } },
    "cannot read",
  ],
  [
    "data nested too deep",
    { type: "artifact", artifact: { parts: [{ data: nested(200) }] } },
    "BERTH_MAX_NESTING",
  ],
])("%s fails that task alone", async (_, event, cause) => {
  const agent = await connectedAgent(owner);
  const connector = await byHand(agent.token);
  const { id } = await agent.start("Go");
  connector.say(await connector.next("run"), { type: "event", event });
  await connector.next("stop");
  expect(await agent.inspect(id)).toMatchObject({ state: "failed", cause: expect.stringContaining(cause) });
  expect(connector.socket.readyState).toBe(connector.socket.OPEN);
});

test("a frame that is not of the protocol closes the socket, and says why", async () => {
  const { socket } = await byHand((await connectedAgent(owner)).token);
  socket.send("Hello?");
  const [code, reason] = await once(socket, "close");
  expect([code, String(reason)]).toEqual([1008, expect.stringContaining("frame")]);
});

test("the limit on output holds for a stream without end, and for one event larger than a frame", async () => {
  const agent = await connectedAgent(owner);
  const program = programOf({
    *run({ parts: [{ text: length }] }) {
      for (;;) yield { type: "text", text: "x".repeat(Number(length)) };
    },
  });
  const connector = await startConnector(url, agent.token, program);
  for (const length of ["10", "2000000"])
    expect(statusText(await agent.send(length))).toContain("BERTH_MAX_OUTPUT_BYTES");
  expect(connector.connections()).toBe(1);
});
