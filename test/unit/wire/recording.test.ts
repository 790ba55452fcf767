import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { wireRecord } from "@/lib/contracts/wire";
import { newToken } from "@/server/core/secrets";
import { maxFrameChars, startRecording } from "@/server/wire/recording";

const key = newToken("key");
const cardToken = newToken("card");
const refused = '{"error":{"code":-32602}}';

function recordOf({ url = "http://berth.test/rpc", headers = {}, body = "", status = 200, reply = refused }) {
  const recording = startRecording({
    binding: "http",
    method: "POST",
    url,
    headers: Object.entries(headers),
  });
  recording.frame("in", typeof body === "string" ? body : JSON.stringify(body));
  recording.reply(status);
  recording.frame("out", reply);
  return recording.read();
}

describe("masking", () => {
  test("a header is masked when its name or its value is like a credential's", () => {
    const headers = {
      Authorization: `Bearer ${key}`,
      Cookie: "a=b",
      "X-Gateway-Pass": "p",
      "X-Gateway": "Zk3vQ81LmPa0sWx7Tn2bYc",
      "A2A-Version": "1.0",
      "X-Client-Language": "python",
      "Idempotency-Key": "0198c1de-7a52-7c3e-9d41-5b6f0a2e8c17",
    };
    expect(recordOf({ headers }).requestHeaders).toEqual({
      authorization: "Bearer berth_key_***",
      cookie: "***",
      "x-gateway-pass": "***",
      "x-gateway": "***",
      "a2a-version": "1.0",
      "x-client-language": "python",
      "idempotency-key": headers["Idempotency-Key"],
    });
  });

  test.each([
    ["a webhook's token", '{"url":"https://a.test","token" : "hunter2"}'],
    ["credentials with an escaped quote", String.raw`{"credentials":"a\"hunter2"}`],
    ["credentials in broken JSON", '{"authentication":{"credentials":"hunter2'],
    ["credentials in single quotes", "{'credentials': 'hunter2'}"],
    ["credentials that are an object", '{"credentials":{"user":"a","pass":"hunter2"}}'],
    ["a token in a webhook's URL", '{"url":"https://a.test/hook?a=1&token=hunter2"}'],
    ["a password in a webhook's URL", '{"url":"https://me:hunter2@a.test/hook"}'],
    ["a form's secret", "grant_type=client_credentials&client_secret=hunter2"],
    [
      "a webhook's token after a message",
      '{"parts":[{"text":"}]["}],"pushNotification":{"token":"hunter2"}}',
    ],
    ["a token after a stray quote", '{"parts":[{"text":"5" nail"}],"config":{"token":"hunter2"}}'],
    ["a token after a missing bracket", '{"metadata":{"a":1,"pushNotificationConfig":{"token":"hunter2"}}'],
    ["a token that holds another", `{"token":"${key} hunter2"}`],
    ["a signed link to a file", '{"parts":[{"url":"https://a.test/a.pdf?sig=hunter2"}]}'],
    ["a JWT", "see eyJhbGciOiJFUzI1NiJ9.hunter2.c2ln"],
    ["a token that the cut goes through", `${" ".repeat(maxFrameChars - 17)}"token":"hunter2 and more"`],
  ])("%s is masked", (_name, body) => {
    expect(JSON.stringify(recordOf({ body }))).not.toContain("hunter2");
  });

  test.each([
    ["a data part", '{"message":{"parts":[{"data":{"token":"ETH","secret":{"santa":"Ada"}}}]}}'],
    ["metadata", '{ "metadata" : {"n": -1.0e3, "ok": true, "password": "required"} }'],
    ["text", `{"parts":[{"text":"See https://a.test/?key=blue&token=7, or {'token': 'x'}"}]}`],
    ["a 0.3 REST message", '{"message":{"content":[{"data":{"data":{"token":"ETH"}}}]}}'],
    ["an event", 'id: 4\ndata: {"artifact":{"parts":[{"data":{"token":"ETH"}}]}}'],
    ["a body that is cut short", '{"parts":[{"data":{"token":"ET'],
    ["a Card", '{"securitySchemes":{"apiKey":{"in":"header"}}}'],
    ["odd spacing, a repeated field and a long number", '\ufeff{\r\n\t"id":12345678901234567890,  "id":1.0}'],
  ])("%s stays as it was sent", (_name, body) => {
    expect(recordOf({ body }).frames[0].text).toBe(body);
  });

  test("a Card token in the path is masked, and ordinary text is left alone", () => {
    const body = '{"pageToken":"abc","text":"a token: \\"token\\": 5"}';
    const record = recordOf({ url: `http://berth.test/cards/${cardToken}/`, body });
    expect(record.url).toBe("http://berth.test/cards/berth_card_***/");
    expect(record.frames[0].text).toBe(body);
  });
});

test.each([10, 100_000])(
  "a long stream of %i-character frames keeps its start and its last frame",
  (size) => {
    const recording = startRecording({ binding: "websocket", method: "GET", url: "/ws", headers: [] });
    for (let i = 0; i < 300; i++) recording.frame("out", `${i} `.padEnd(size, "x"));
    const { frames, droppedFrames } = recording.read();
    expect([frames[0], frames.at(-1)].map(({ text }) => parseInt(text))).toEqual([0, 299]);
    expect(frames.length + droppedFrames).toBe(300);
    expect(frames.length).toBeLessThanOrEqual(200);
    expect(JSON.stringify(frames).length).toBeLessThan(200_000);
  },
);

describe("hints", () => {
  const v1 = { "a2a-version": "1.0" };
  const call = (method, message?) => ({ jsonrpc: "2.0", id: 1, method, params: { message } });

  test.each([
    ["send `A2A-Version: 1.0`", { body: call("SendMessage") }],
    ["In 1.0 it is called SendMessage", { headers: v1, body: call("message/send") }],
    ["spelled SendMessage", { headers: v1, body: call("send_message") }],
    ["no such method", { headers: v1, body: call("chat") }],
    ["first-generation", { headers: v1, body: call("tasks/send") }],
    ["a 1.0 path", { url: "http://berth.test/rest/message:send", status: 400 }],
    ["must be 1.0 or 0.3", { headers: { "a2a-version": "9.9" } }],
    ['"jsonrpc": "2.0"', { headers: v1, body: { method: "GetTask" } }],
    ["not JSON", { body: "{method: GetTask}" }],
    ["list of objects", { headers: v1, body: call("SendMessage", { content: "Hi" }) }],
    ["ROLE_USER", { headers: v1, body: call("SendMessage", { role: "user", parts: [{ text: "Hi" }] }) }],
    ['has no "kind"', { headers: v1, body: call("SendMessage", { parts: [{ kind: "file", file: {} }] }) }],
    ["A 0.3 part says what it is", { body: call("message/send", { role: "user", parts: [{ text: "Hi" }] }) }],
    ["only from the header", { status: 401, headers: { "x-api-key": key } }],
    [
      "Berth-Identity",
      { status: 401, headers: { authorization: `Bearer ${key}`, "berth-identity": "alice" } },
    ],
    ["the word Bearer", { status: 401, headers: { authorization: key } }],
    ["Calls need the key", { status: 401, headers: { authorization: `Bearer ${cardToken}` } }],
    [
      "send `A2A-Version: 1.0`",
      { body: call("SendStreamingMessage"), reply: `event: error\ndata: ${refused}` },
    ],
  ])("%s", (hint, exchange) => {
    expect(recordOf(exchange).hints.join("\n")).toContain(hint);
  });

  test("a call that worked gets none, and nor does a sound one that was refused", () => {
    const sloppy = call("SendMessage", { role: "user", parts: [{ kind: "text", text: "Hi" }] });
    expect(recordOf({ headers: v1, body: sloppy, reply: '{"result":{}}' }).hints).toEqual([]);
    expect(recordOf({ headers: v1, body: call("GetTask") }).hints).toEqual([]);
    expect(recordOf({ url: "http://berth.test/rpc?A2A-Version=1.0", body: call("GetTask") }).hints).toEqual(
      [],
    );
  });

  test("any JSON at all gives a record that fits the contract", () => {
    const bodies = fc.oneof(
      fc.jsonValue(),
      fc.jsonValue().map((message) => call("SendMessage", message)),
      fc.array(fc.jsonValue()).map((parts) => call("SendMessage", { parts })),
    );
    fc.assert(
      fc.property(bodies, (body) => wireRecord.safeParse(recordOf({ headers: v1, body })).success),
      { seed: 1, numRuns: 300 },
    );
  });
});
