import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { userMessage } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";

let url, port, key;

beforeAll(async () => {
  const berth = await startBerth({ BERTH_MAX_REQUEST_SECONDS: 3 });
  [url, port] = [berth.url, berth.settings.PORT];
  const owner = await signUp(url);
  key = await owner.issueKey((await owner.createAgent()).id);
});

/** Writes the lines as they are, and gives all that comes back before the server closes the connection. */
async function raw(...lines: string[]) {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.write(lines.join("\r\n"));
  return text(socket);
}

test("health and readiness answer, and metrics are off without a token", async () => {
  expect(await (await fetch(`${url}/api/health`)).json()).toEqual({ status: "alive" });
  expect(await (await fetch(`${url}/api/ready`)).json()).toEqual({ status: "ready" });
  expect((await fetch(`${url}/api/metrics`, { headers: { authorization: "Bearer " } })).status).toBe(404);
});

test("the management API's answers can neither run nor be framed", async () => {
  expect(Object.fromEntries((await fetch(`${url}/api/v1/me`)).headers)).toMatchObject({
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
  });
});

test("a sender who stalls in the headers or in the body is timed out", async () => {
  const start = ["POST /api/a2a/rpc HTTP/1.1", "Host: berth", `Authorization: Bearer ${key.key}`];
  const answers = await Promise.all([
    raw(...start),
    raw(...start, "Content-Type: application/json", "Content-Length: 100", "", "{"),
  ]);
  expect(answers.map((answer) => answer.split("\r\n")[0])).toEqual(
    Array(2).fill("HTTP/1.1 408 Request Timeout"),
  );
});

test("a request that offers HTTP/2, as Java's client does, is answered as usual", async () => {
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "SendMessage",
    params: { message: userMessage("Hi") },
  });
  const answer = await raw(
    "POST /api/a2a/rpc HTTP/1.1",
    "Host: berth",
    "Connection: Upgrade, HTTP2-Settings, close",
    "Upgrade: h2c",
    `Authorization: Bearer ${key.key}`,
    "A2A-Version: 1.0",
    "Content-Type: application/json",
    `Content-Length: ${body.length}`,
    "",
    body,
  );
  expect(answer).toContain("TASK_STATE_COMPLETED");
});

test("a WebSocket at a path that has none is refused", async () => {
  const answer = await raw(
    "GET /agents HTTP/1.1",
    "Host: berth",
    "Connection: Upgrade",
    "Upgrade: websocket",
    "",
    "",
  );
  expect(answer).toMatch(/^HTTP\/1.1 404/);
});
