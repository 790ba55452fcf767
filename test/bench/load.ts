/** A light A2A client that checks every reply. It shares the machine with what it measures. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createParser } from "eventsource-parser";
import { Agent, request } from "undici";

const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, connect: { timeout: 120_000 } });

const post = (url: string, body: unknown, headers = {}) =>
  request(url, {
    dispatcher,
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });

async function* readEvents(body) {
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data !== "[DONE]" && events.push(data) });
  const decoder = new TextDecoder();
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    for (const data of events.splice(0)) yield JSON.parse(data);
  }
}

/** A streamed chat completion's text. */
export async function* modelDeltas(baseUrl: string, content: string, key = "none"): AsyncGenerator<string> {
  const request = { model: "scripted", stream: true, messages: [{ role: "user", content }] };
  const { body } = await post(`${baseUrl}/chat/completions`, request, { authorization: `Bearer ${key}` });
  for await (const { choices } of readEvents(body))
    if (choices[0]?.delta.content) yield choices[0].delta.content;
}

const textOf = (artifacts = []) => artifacts.flatMap(({ parts }) => parts.map(({ text }) => text)).join("");

export function target(url: string, key = "") {
  const headers = { authorization: `Bearer ${key}`, "a2a-version": "1.0" };
  const rpc = (method: string, params) => post(url, { jsonrpc: "2.0", id: 1, method, params }, headers);
  const message = (text: string) => ({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] },
  });

  async function call(method: string, params) {
    const { result, error } = await (await rpc(method, params)).body.json();
    assert.equal(error, undefined);
    return result;
  }

  function check(task, answer = task.history[0].parts[0].text) {
    assert.equal(task.status.state, "TASK_STATE_COMPLETED");
    assert.equal(textOf(task.artifacts), answer);
    return task.id;
  }

  /** Each piece of text. Throws unless the stream ends with the task completed. */
  async function* texts(method: string, params): AsyncGenerator<string> {
    let state;
    for await (const { result, error } of readEvents((await rpc(method, params)).body)) {
      assert.equal(error, undefined);
      state = (result.task ?? result.statusUpdate)?.status.state ?? state;
      const text = textOf(
        result.task?.artifacts ?? (result.artifactUpdate && [result.artifactUpdate.artifact]),
      );
      if (text) yield text;
    }
    assert.equal(state, "TASK_STATE_COMPLETED");
  }

  return {
    call,
    echo: async () => check((await call("SendMessage", message(`Hello ${Math.random()}`))).task),
    ask: async (text: string, answer: string) =>
      check((await call("SendMessage", message(text))).task, answer),
    get: async (id: string) => assert.equal(check(await call("GetTask", { id })), id),
    stream: (prompt: string) => texts("SendStreamingMessage", message(prompt)),
    subscribe: (id: string) => texts("SubscribeToTask", { id }),
  };
}

export type Target = ReturnType<typeof target>;

export async function joined(texts: AsyncIterable<string>) {
  let all = "";
  for await (const text of texts) all += text;
  return all;
}
