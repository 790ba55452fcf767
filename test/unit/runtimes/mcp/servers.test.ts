import { describe, expect, test } from "vitest";
import { eventually } from "@/test/support/eventually";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { mcpTransports, pixel, startMcpServer } from "@/test/support/mcp-server";
import { openSession, startScriptedMcp } from "@/test/support/mcp-session";

describe.each(mcpTransports)("a server that speaks only %s", (speaks) => {
  test("has its tools listed and called, with the stored headers and those of the trace", async () => {
    const mcp = await startMcpServer({ speaks, token: "sesame" });
    const session = await openSession(mcp, { headers: { Authorization: "Bearer sesame" } });

    expect(session.tools[0]).toMatchObject({ name: "add", inputSchema: { required: ["a", "b"] } });
    const traced = await session.call("add", { a: 2, b: 40 }, { traceparent: "00-1-2-01" });
    expect(traced).toEqual({ output: "42", isError: false });
    expect((await session.call("chart")).files).toEqual([{ raw: pixel, mediaType: "image/png" }]);
    expect(mcp.calls.map(({ headers }) => headers.traceparent)).toEqual(["00-1-2-01", undefined]);
    expect(await session.call("explode")).toEqual({ output: "Out of order", isError: true });

    session.close();
    await eventually(() => mcp.sessions.size === 0);
  });

  test("is told of a cancel during a call", async () => {
    const mcp = await startMcpServer({ speaks });
    const step = new AbortController();
    const session = await openSession(mcp, { signal: step.signal });
    const call = session.call("wait").finally(session.close);
    await eventually(() => mcp.calls.length === 1);
    step.abort(new Error("Canceled"));

    await expect(call).rejects.toThrow("Canceled");
    await eventually(() => mcp.calls[0].abandoned && mcp.sessions.size === 0);
    // In the newest revision, hanging up is the notice.
    expect(mcp.methods.includes("notifications/cancelled")).toBe(speaks !== "2026-07-28");
  });

  test("and dies in a call, gives the model an error", async () => {
    const mcp = await startMcpServer({ speaks });
    const call = (await openSession(mcp)).call("wait");
    await eventually(() => mcp.calls.length === 1);
    await mcp.stop();
    expect(await call).toEqual({ isError: true, output: expect.stringContaining("may or may not") });
  });
});

test("an older server is asked for the newest revision once, not at every step", async () => {
  const mcp = await startMcpServer();
  await openSession(mcp);
  await openSession(mcp);
  expect(mcp.methods.filter((method) => method === "server/discover")).toHaveLength(1);
});

test.each([
  ["a 500", ({ response }) => void response.writeHead(500).end()],
  ["a 403", ({ response }) => void response.writeHead(403).end()],
  ["a page", ({ response }) => void response.writeHead(200, { "content-type": "text/html" }).end("<p>")],
  ["a dropped connection", ({ response }) => void response.destroy()],
])("an older server that answers the newest revision with %s is still used", async (_, answer) => {
  const mcp = await startScriptedMcp({ "server/discover": answer }, "2025-03-26");
  expect((await openSession(mcp)).tools).toMatchObject([{ name: "run" }]);
});

describe.each(["2025-06-18", "2026-07-28"])("in the revision %s", (revision) => {
  test("odd tools are taken as they are meant, and spoil no other", async () => {
    const nested = {
      type: "object",
      $defs: { id: { type: "string" } },
      properties: { id: { $ref: "#/$defs/id" } },
    };
    const tools = [
      { name: "bare", title: "Bare tool", description: null, annotations: null },
      { name: "php", inputSchema: { type: "object", properties: [], required: null } },
      { name: "untyped", inputSchema: { properties: { any: true } }, outputSchema: "none" },
      { description: "No name" },
      null,
      { name: "nested", inputSchema: nested },
    ];
    const mcp = await startScriptedMcp({ "tools/list": () => ({ tools, nextCursor: null }) }, revision);
    expect((await openSession(mcp)).tools).toEqual([
      { name: "bare", description: "Bare tool", inputSchema: { type: "object" } },
      { name: "php", description: "", inputSchema: { type: "object" } },
      { name: "untyped", description: "", inputSchema: { type: "object", properties: { any: {} } } },
      { name: "nested", description: "", inputSchema: nested },
    ]);
  });

  test("a result that breaks its output schema, or has an odd item, is still given", async () => {
    const outputSchema = { type: "object", required: ["total"] };
    const script = {
      "tools/list": () => ({ tools: [{ name: "run", inputSchema: { type: "object" }, outputSchema }] }),
      "tools/call": () => ({ content: [{ type: "table" }], structuredContent: { sum: 3 }, isError: null }),
    };
    const session = await openSession(await startScriptedMcp(script, revision));
    expect(await session.call("run")).toEqual({ output: '{"type":"table"}\n{"sum":3}', isError: false });
  });
});

test("a list in many pages is whole", async () => {
  const list = ({ params }) => {
    const page = Number(params?.cursor ?? 1);
    return { tools: [{ name: `tool_${page}` }], nextCursor: page < 70 ? String(page + 1) : "" };
  };
  expect((await openSession(await startScriptedMcp({ "tools/list": list }))).tools).toHaveLength(70);
});

describe("the owner is told", () => {
  const answering = async (...reply) => {
    const requests = [];
    const { url } = await startHttpServer((request, response) => {
      requests.push(request.url);
      sendJson(response, ...reply);
    });
    return { url: `${url}/mcp`, requests };
  };

  test.each([301, 307])("the URL to use, after a %i", async (status) => {
    const mcp = await answering({}, status, { location: "/mcp/" });
    await expect(openSession(mcp)).rejects.toThrow(`It redirects to ${mcp.url}/ (HTTP ${status})`);
    expect(mcp.requests).toEqual(["/mcp"]);
  });

  test("that a server wants OAuth, and which scope", async () => {
    const challenge = 'Bearer resource_metadata="http://127.0.0.1/meta", scope="files:read"';
    const mcp = await answering({}, 401, { "www-authenticate": challenge });
    await expect(openSession(mcp)).rejects.toThrow(
      "It wants OAuth, with the scope files:read: give it a client",
    );
  });

  test("what a server says of the stored headers, without their values", async () => {
    const mcp = await answering({ error: "Bad key k-123456" }, 401, { "www-authenticate": "ApiKey" });
    await expect(openSession(mcp, { headers: { "X-Key": "k-123456" } })).rejects.toThrow(
      /It refuses the stored headers.* HTTP 401: ApiKey; {"error":"Bad key \*\*\*"}$/,
    );
  });

  test.each([
    ["nothing there", [{}, 404], /Check the URL.*HTTP 404/],
    ["a web page", ["", 200, { "content-type": "text/html" }], /Check the URL.*text\/html/],
    ["a server that is down", [{ error: "Upgrading" }, 503], /HTTP 503: .*Upgrading/],
  ])("of %s", async (_, reply, told) => {
    await expect(openSession(await answering(...reply))).rejects.toThrow(told);
  });
});

test("a tool's error does not repeat a credential", async () => {
  const fail = ({ request }) => ({
    content: `No access for ${request.headers.authorization}`,
    isError: true,
  });
  const mcp = await startScriptedMcp({ "tools/call": fail });
  const session = await openSession(mcp, { headers: { Authorization: "Bearer long-secret" } });
  expect(await session.call("run")).toEqual({ output: "No access for Bearer ***", isError: true });
});
