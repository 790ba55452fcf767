import { once } from "node:events";
import { connect } from "node:net";
import { Readable } from "node:stream";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { status } from "@grpc/grpc-js";
import { afterEach, beforeAll, expect, test } from "vitest";
import { freePort, spawnBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { rawGrpc } from "@/test/support/protocol/grpc";
import { openSocket } from "@/test/support/protocol/socket";

const MiB = 2 ** 20;
let berth, key;

beforeAll(async () => {
  berth = await spawnBerth({ NODE_OPTIONS: "--max-old-space-size=192", BERTH_GRPC_PORT: await freePort() });
  const owner = await signUp(berth.url);
  key = await owner.issueKey((await owner.createAgent()).id);
});

afterEach(async () => expect(answerOf(await caller(key).send("Still here"))).toBe("Still here"));

/** Offers a body of 1 GiB, and gives the answer's status and how much was taken before it came. */
async function offerTooMuch(path: string, framing: string) {
  const socket = connect(berth.settings.PORT, "127.0.0.1");
  const headers = [
    framing,
    "Host: berth",
    "A2A-Version: 1.0",
    "Content-Type: application/json",
    `Authorization: Bearer ${key.key}`,
  ];
  socket.write(`POST ${path} HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n`);
  Readable.from(Array(1024).fill(`${MiB.toString(16)}\r\n${" ".repeat(MiB)}\r\n`)).pipe(socket);

  const [answer] = await once(socket, "data");
  const taken = socket.bytesWritten;
  socket.destroy();
  return { status: String(answer).split(" ")[1], taken };
}

const paths = [
  "/api/a2a/rpc",
  "/api/a2a/rest/message:send",
  "/api/v1/signup",
  "/api/auth/callback/credentials",
];

test.each(paths)("%s refuses an oversized body without reading it all, announced or not", async (path) => {
  for (const framing of [`Content-Length: ${1024 * MiB}`, "Transfer-Encoding: chunked"]) {
    const { status, taken } = await offerTooMuch(path, framing);
    expect(status).toBe("413");
    expect(taken).toBeLessThan(128 * MiB);
  }
});

test("an oversized frame closes its WebSocket", async () => {
  const { socket, closed } = await openSocket(key);
  socket.send(Buffer.alloc(64 * MiB, " "), { binary: false });
  expect((await closed).code).toBe(1009);
});

test("an oversized gRPC message is refused", async () => {
  const call = await rawGrpc(key);
  expect((await call("SendMessage", Buffer.alloc(64 * MiB))).code).toBe(status.RESOURCE_EXHAUSTED);
});

test("a gRPC message that fits the size limit but has too many values to decode is refused", async () => {
  const call = await rawGrpc(key);
  const field = (number, bytes) =>
    new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(bytes).finish();
  const emptyParts = Buffer.alloc(16 * MiB, field(5, Buffer.alloc(0)));
  expect((await call("SendMessage", Buffer.from(field(2, emptyParts)))).details).toContain(
    "BERTH_MAX_VALUES",
  );
});

const deep = "[".repeat(8 * MiB) + "]".repeat(8 * MiB);
const wide = `[${"{},".repeat(6 * MiB)}{}]`;

test.each([
  ["deep", "/api/a2a/rpc", deep],
  ["deep", "/api/v1/signup", deep],
  ["wide", "/api/a2a/rpc", wide],
  ["wide", "/api/v1/signup", wide],
])("JSON that fits the size limit but is too %s to parse is refused at %s", async (_, path, body) => {
  const headers = { authorization: `Bearer ${key.key}`, "content-type": "application/json" };
  const response = await fetch(berth.url + path, { method: "POST", headers, body });
  expect(await response.text()).toContain("BERTH_MAX_");
});
