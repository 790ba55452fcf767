import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { expect, test } from "vitest";
import { eventually, newStore, startBerth } from "@/test/support/berth";
import { caller, collect, streamedText, userMessage } from "@/test/support/caller";
import { drivers } from "@/test/support/protocol/drivers";
import { encodeRequest, rawGrpc } from "@/test/support/protocol/grpc";
import {
  createGate,
  protocolSettings,
  readUntil,
  scriptedAgent,
  stateOf,
} from "@/test/support/protocol/scripted";
import { openSocket } from "@/test/support/protocol/socket";
import { startDatabaseProxy } from "@/test/support/tcp-proxy";

test("a replica that stops tells its streams so, and they resume on another with no gap", async () => {
  const stays = await startBerth(await protocolSettings());
  const goes = await startBerth({
    ...stays.settings,
    ...(await protocolSettings()),
    PORT: undefined,
    BERTH_ROLE: "web",
  });
  const [access, gate] = [await (await scriptedAgent(goes.url)).newKey(), await createGate()];

  const events = caller(access).sendStreaming(gate.text);
  const seen = await readUntil(events, (event) => event.artifactUpdate);
  const { id } = seen[0].task;
  const others = await Promise.all(
    drivers.map(async ({ connect }) => (await connect(access)).stream("SubscribeToTask", { id })),
  );
  await Promise.all(others.map((each) => each.next()));
  const { closed } = await openSocket(access);
  const blocking = caller(access).send(gate.text);
  await eventually(async () => (await caller(access).call("ListTasks")).totalSize === 2);

  const cut = [events, ...others].map((each) => expect(collect(each)).rejects.toThrow("shutting down"));
  await Promise.all([goes.stop(), ...cut]);
  expect((await closed).code).toBe(1001);
  expect(stateOf(await blocking)).toMatch(/SUBMITTED|WORKING/);

  gate.open();
  const [, ...missed] = await collect(caller(access, stays.url).subscribe(id, seen.at(-1).id));
  expect(streamedText([...seen, ...missed])).toBe("Hello world");
});

test("while the database is away every binding says to come back, and then serves again", async () => {
  const store = await newStore();
  const proxy = await startDatabaseProxy(String(store.DATABASE_URL));
  const berth = await startBerth({
    ...store,
    ...(await protocolSettings()),
    DATABASE_URL: proxy.url,
    BERTH_LOG_LEVEL: "silent",
  });
  const access = await (await scriptedAgent(berth.url)).newKey();
  const [agent, socket, grpc] = [caller(access), await openSocket(access), await rawGrpc(access)];
  const params = { message: userMessage("Hello") };

  proxy.refuse();
  for (const response of [
    await agent.post("SendMessage", params),
    await agent.request("/rest/tasks"),
    await fetch(access.cardUrl),
  ]) {
    expect([response.status, response.headers.get("retry-after")]).toEqual([503, "2"]);
  }
  const retry = { "retry-after": "2" };
  expect(await collect(socket.frames("SendMessage", params))).toMatchObject([
    { error: { code: -32603 }, headers: retry },
  ]);
  expect(await grpc("SendMessage", encodeRequest("SendMessage", params))).toMatchObject({
    code: 14,
    trailers: retry,
  });

  proxy.restore();
  await eventually(async () => stateOf(await socket.call("SendMessage", params)) === "COMPLETED");
});

test("a sender that stalls is cut off over gRPC and over WebSocket", async () => {
  const berth = await startBerth({
    ...(await protocolSettings()),
    BERTH_MAX_REQUEST_SECONDS: 1,
    BERTH_HEARTBEAT_SECONDS: 1,
  });
  const access = await (await scriptedAgent(berth.url)).newKey();

  const { socket, closed } = await openSocket(access);
  socket.pong = () => {};
  const session = connectHttp2(`http://127.0.0.1:${berth.settings.BERTH_GRPC_PORT}`);
  const silent = session.request({
    ":method": "POST",
    ":path": "/lf.a2a.v1.A2AService/GetTask",
    "content-type": "application/grpc",
    authorization: `Bearer ${access.key}`,
  });
  const [headers] = await once(silent, "response");
  session.destroy();
  expect(headers["grpc-message"]).toContain("BERTH_MAX_REQUEST_SECONDS");
  expect((await closed).reason).toContain("BERTH_MAX_REQUEST_SECONDS");
});
