/** Each command is run in a real shell, against a server that keeps the bytes. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeEach, expect, test } from "vitest";
import { newToken } from "@/server/core/secrets";
import { startRecording } from "@/server/wire/recording";

const [key, cardToken] = [newToken("key"), newToken("card")];
const authorization = `Bearer ${key}`;

let received = [];
const server = createServer(async (request, response) => {
  const { method, url, headers } = request;
  received.push({ method, url, headers, body: await buffer(request) });
  response.writeHead(200, { "content-length": 2 }).end("{}");
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close());
beforeEach(() => void (received = []));

function curlOf({ method = "POST", path = "/rpc", headers = {}, body = undefined }) {
  const url = `http://127.0.0.1:${server.address().port}${path}`;
  const recording = startRecording({ binding: "http", method, url, headers: Object.entries(headers) });
  if (body) recording.frame("in", Buffer.from(body));
  return recording.read().curl;
}

const run = (command, env = {}) =>
  promisify(execFile)("sh", ["-c", command], { env: { PATH: process.env.PATH, ...env } });

test("the command repeats the request, and the caller's text stays text", async () => {
  const awkward = "it's $HOME `echo no` $(echo no) \\ ! '\" *** berth_key_***";
  const [path, body] = [`/cards/${cardToken}/?a[0]='`, `@${awkward}\nsecond line`];
  const sent = { authorization, "idempotency-key": awkward, "a2a-version": "", "x-place": "Z\xfcrich" };
  const curl = curlOf({ path, headers: { ...sent, cookie: "a=b", "content-length": "1" }, body });
  await run(curl, { BERTH_KEY: key, BERTH_CARD_TOKEN: cardToken });

  expect(received).toMatchObject([{ url: path, headers: sent, body: Buffer.from(body) }]);
  expect(Object.keys(received[0].headers).join()).not.toMatch(/cookie|content-type/);
});

test.each([
  ["a field named token", '{"parts":[{"data":{"token":"ETH"}}]}'],
  ["a BOM, CRLF and a last newline", '\ufeff{\r\n\t"text": "六点 🚢"\r\n}\n'],
  ["Latin-1", Buffer.from('{"text":"café 1"}', "latin1")],
])("a body with %s arrives byte for byte, from a command that is safe to paste", async (_name, body) => {
  const curl = curlOf({ body });
  await run(curl);
  expect(received[0].body).toEqual(Buffer.from(body));
  expect(curl).not.toMatch(/[\r\ufeff]/);
});

test("it says what to set for each credential, and sends nothing until all are set", async () => {
  const body = '{"pushNotificationConfig":{"token":"hook-token"}}';
  const headers = { authorization, "berth-identity": "the-end-user" };
  const curl = curlOf({ headers, body });
  expect(curl).not.toMatch(/hook-token|the-end-user|\*\*\*/);

  const env = {};
  for (const [name, meaning, value] of [
    ["BERTH_KEY", "the key that made this request", key],
    ["SECRET_1", "the header berth-identity", "the-end-user"],
    ["SECRET_2", "the field token", "hook-token"],
  ]) {
    await expect(run(curl, env)).rejects.toMatchObject({
      stderr: expect.stringMatching(`${name}: Set it to .*${meaning}`),
    });
    env[name] = value;
  }
  await run(curl, env);
  expect(received).toMatchObject([{ headers, body: Buffer.from(body) }]);
});

test("a token request signs in with the key's id, and a HEAD waits for no body", async () => {
  const basic = `Basic ${btoa(`the-id:${key}`)}`;
  await run(curlOf({ headers: { authorization: basic } }), { BERTH_KEY_ID: "the-id", BERTH_KEY: key });
  await run(curlOf({ method: "HEAD" }));
  expect(received).toMatchObject([{ headers: { authorization: basic } }, { method: "HEAD" }]);
});
