import { describe, expect, test } from "vitest";
import { eventually } from "@/test/support/eventually";
import { startHttpServer } from "@/test/support/http-server";
import { startMcpServer } from "@/test/support/mcp-server";
import { openSession, openStream, sseEvent, startScriptedMcp } from "@/test/support/mcp-session";

const done = { content: [{ type: "text", text: "Done" }] };
const errorWith = (text) => ({ isError: true, output: expect.stringContaining(text) });
const callsTo = ({ received }) => received.filter(({ method }) => method === "tools/call");

describe("a stream that closes before the answer", () => {
  const closeForPolling = ({ response }) => void openStream(response).end("id: e1\nretry: 5\ndata: \n\n");

  test("is polled until the answer comes, from the same place each time", async () => {
    const places = [];
    function GET({ request, response }) {
      const place = request.headers["last-event-id"];
      if (!place) return void response.writeHead(405).end();
      const answer = sseEvent({ id: callsTo(mcp)[0].id, result: done });
      openStream(response).end(places.push(place) < 4 ? "" : answer);
    }
    const mcp = await startScriptedMcp({ "tools/call": closeForPolling, GET });
    expect(await (await openSession(mcp)).call("run")).toEqual({ output: "Done", isError: false });
    expect([places, callsTo(mcp).length]).toEqual([["e1", "e1", "e1", "e1"], 1]);
  });

  test.each([
    ["has no event to go on from", { "tools/call": ({ response }) => void openStream(response).end() }],
    ["cannot be opened again", { "tools/call": closeForPolling }],
    [
      "is forgotten",
      { "tools/call": closeForPolling, GET: ({ response }) => void response.writeHead(404).end() },
    ],
  ])("and %s is an error, and the call is not repeated", async (_, script) => {
    const mcp = await startScriptedMcp(script);
    expect(await (await openSession(mcp)).call("run")).toEqual(errorWith("may or may not have taken effect"));
    expect(callsTo(mcp)).toHaveLength(1);
  });

  test("does not spoil the next call", async () => {
    const call = ({ response }) => (callsTo(mcp).length > 1 ? done : void openStream(response).end());
    const mcp = await startScriptedMcp({ "tools/call": call });
    const session = await openSession(mcp);
    expect(await session.call("run")).toEqual(errorWith("connection was lost"));
    expect(await session.call("run")).toEqual({ output: "Done", isError: false });
  });
});

test("a session that the server has lost is opened again, and the call runs once", async () => {
  const mcp = await startMcpServer();
  const session = await openSession(mcp);
  mcp.sessions.clear();
  expect(await session.call("add", { a: 1, b: 2 })).toEqual({ output: "3", isError: false });
  expect(mcp.calls).toHaveLength(1);
});

test("a reply that is too large is an error that gives the limit", async () => {
  const flood = ({ id, response }) =>
    void openStream(response).end(sseEvent({ id, result: { content: "x".repeat(5000) } }));
  const session = await openSession(await startScriptedMcp({ "tools/call": flood }), { maxBytes: 2000 });
  expect(await session.call("run")).toEqual(errorWith("larger than 2000 bytes"));
});

describe.each(["elicitation/create", "sampling/createMessage"])("a tool that asks for %s", (method) => {
  test("on its stream is refused, and can go on", async () => {
    async function ask({ id, response }) {
      openStream(response).write(sseEvent({ id: "q", method, params: {} }));
      await eventually(() => mcp.received.some((message) => message.id === "q"));
      response.end(sseEvent({ id, result: { content: mcp.received.at(-1).error.message } }));
    }
    const mcp = await startScriptedMcp({ "tools/call": ask });
    expect((await (await openSession(mcp)).call("run")).output).toBe("Method not found");
  });

  test("in its result is an error for the model", async () => {
    const ask = () => ({ resultType: "input_required", inputRequests: { q: { method, params: {} } } });
    const session = await openSession(await startScriptedMcp({ "tools/call": ask }, "2026-07-28"));
    expect(await session.call("run")).toEqual(errorWith("which Berth does not offer"));
  });
});

test("a tool that only wants to be called again with its state is", async () => {
  const call = ({ params }) =>
    params.requestState === "half" ? done : { resultType: "input_required", requestState: "half" };
  const session = await openSession(await startScriptedMcp({ "tools/call": call }, "2026-07-28"));
  expect(await session.call("run")).toEqual({ output: "Done", isError: false });
});

describe("a server that is silent", () => {
  test("in a call is given up on, and told", async () => {
    const mcp = await startMcpServer();
    const session = await openSession(mcp, { limits: { callMs: 200 } });
    expect(await session.call("wait")).toEqual(errorWith("No answer came in 0.2 seconds"));
    await eventually(() => mcp.methods.includes("notifications/cancelled"));
  });

  test.each([
    ["from the start", () => {}],
    [
      "on its SSE stream",
      ({ method }, response) =>
        method === "GET" ? openStream(response).flushHeaders() : response.writeHead(405).end(),
    ],
  ])("%s is given up on", async (_, handle) => {
    const session = openSession(await startHttpServer(handle), { limits: { handshakeMs: 200 } });
    await expect(session).rejects.toThrow("No answer came in 0.2 seconds");
  });
});
