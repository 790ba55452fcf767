import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { caller, collect, streamedText, userMessage } from "@/test/support/caller";
import {
  createGate,
  protocolSettings,
  readUntil,
  scriptedAgent,
  stateOf,
  type Scripted,
} from "@/test/support/protocol/scripted";
import { openSocket } from "@/test/support/protocol/socket";

let berth: Awaited<ReturnType<typeof startBerth>>;
let scripted: Scripted;
let access;

beforeAll(async () => {
  berth = await startBerth(await protocolSettings());
  scripted = await scriptedAgent(berth.url);
  access = await scripted.newKey();
});

describe("WebSocket", () => {
  test("streams and calls share a socket, and a new instruction and a cancel work mid-stream", async () => {
    const { frames, call } = await openSocket(access);
    const [kept, dropped] = [await createGate(), await createGate()];
    const streams = [kept, dropped].map((gate, index) =>
      frames("SendStreamingMessage", { message: userMessage(gate.text) }, {}, `s${index}`),
    );
    const starts = await Promise.all(
      streams.map((each) => readUntil(each, ({ result }) => result.artifactUpdate)),
    );
    const [keptId, droppedId] = starts.map(([{ result }]) => result.task.id);

    await call("SendMessage", {
      message: userMessage("!", { taskId: keptId }),
      configuration: { returnImmediately: true },
    });
    await call("CancelTask", { id: droppedId });
    expect((await collect(streams[1])).at(-1)).toMatchObject({
      id: "s1",
      final: true,
      result: { statusUpdate: { status: { state: "TASK_STATE_CANCELED" } } },
    });
    kept.open();
    const rest = await collect(streams[0]);
    expect(streamedText([...starts[0], ...rest].map(({ result }) => result))).toBe("Hello world!");
    expect(rest.at(-1)).toMatchObject({ id: "s0", final: true, eventId: expect.stringMatching(/^\d+$/) });
  });

  test("CloseStream ends a stream and leaves its task alone", async () => {
    const { frames, call } = await openSocket(access);
    const { id } = await caller(access).send("/ask");
    await eventually(() => berth.services.waits.openStreams() === 0);
    await frames("SubscribeToTask", { id }, {}, "watch").next();
    expect(berth.services.waits.openStreams()).toBe(1);
    await call("CloseStream", { id: "watch" });
    expect([berth.services.waits.openStreams(), stateOf(await call("GetTask", { id }))]).toEqual([
      0,
      "INPUT_REQUIRED",
    ]);
  });

  test("a bad frame gets an error, and the socket goes on", async () => {
    const { exchange, frames, call } = await openSocket(access);
    await frames(
      "SendStreamingMessage",
      { message: userMessage((await createGate()).text) },
      {},
      "busy",
    ).next();
    const errorFor = async (frame, id = null) => JSON.parse(await exchange(frame, id)).error;
    expect((await errorFor("{")).code).toBe(-32700);
    expect((await errorFor(Buffer.from('"\xff"', "latin1"))).message).toContain("UTF-8");
    expect((await errorFor('{"jsonrpc":"2.0","method":"ListTasks"}')).message).toBe("id: Required");
    expect((await errorFor('{"jsonrpc":"2.0","id":"busy","method":"ListTasks"}')).message).toContain(
      "in use",
    );
    expect(
      (await errorFor('{"jsonrpc":"2.0","id":9,"method":"ListTasks","headers":[]}', 9)).message,
    ).toContain("headers");
    expect(await call("ListTasks")).toHaveProperty("tasks");
  });

  test("a stranger and an unknown version are refused at the handshake, and revoking a key closes its socket", async () => {
    await expect(openSocket({ ...access, key: "guess" })).rejects.toMatchObject({ status: 401 });
    await expect(openSocket(access, { "a2a-version": "9.9" })).rejects.toMatchObject({ status: 400 });
    const doomed = await scripted.newKey();
    const { closed } = await openSocket(doomed);
    await scripted.owner.api.revokeKey({ params: { id: doomed.id } });
    expect(await closed).toEqual({ code: 1008, reason: expect.stringContaining("revoked") });
  });
});
