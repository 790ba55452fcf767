import { once } from "node:events";
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { sendJson, startHttpServer } from "./http-server";

export { gate } from "./http-server";

export interface ModelRequest {
  /** Counts from 0. */
  index: number;
  headers: IncomingHttpHeaders;
  body: { model: string; messages; tools?; [field: string]: unknown };
  /** The text of the last message, be it the caller's or a tool's result. */
  lastText: string;
  /** The client went away before the reply was whole. */
  aborted: boolean;
  finished: boolean;
}

/** A string is sent as one delta. A promise, such as a `gate()`, holds the stream open until it resolves. */
type Chunk = string | Promise<unknown>;

export interface ModelReply {
  text?: string | Iterable<Chunk> | AsyncIterable<string>;
  /** A string as `input` is sent as it is, JSON or not. */
  toolCalls?: { name: string; input: unknown; id?: string }[];
  /** By default 10 in, and one out for each delta. Null sends none. */
  usage?: { input: number; output: number } | null;
  finishReason?: string;
  /** Answers with this HTTP status, and no stream. */
  status?: number;
  error?: string;
  headers?: Record<string, string>;
  /** After the text, drops the connection or ends the body without finishing the reply. */
  cut?: "drop" | "end";
}

export type ModelScript = (request: ModelRequest) => string | ModelReply | Promise<string | ModelReply>;

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const delta = (delta, finish_reason = null) => event({ choices: [{ index: 0, delta, finish_reason }] });

const textOf = (content) =>
  Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n") : (content ?? "");

async function stream(reply: ModelReply, response: ServerResponse, gone: Promise<unknown>) {
  const { text = [], toolCalls = [] } = reply;
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(delta({ role: "assistant" }));

  let deltas = 0;
  function send(content: string) {
    deltas++;
    response.write(delta({ content }));
  }
  if (typeof text === "string") send(text);
  else if (Symbol.asyncIterator in text) {
    for await (const chunk of text) {
      if (response.destroyed) return;
      send(chunk);
    }
  } else {
    for (const chunk of text) {
      if (response.destroyed) return;
      if (typeof chunk === "string") send(chunk);
      else await Promise.race([chunk, gone]);
    }
  }
  if (reply.cut === "drop") return void response.write("\n", () => response.destroy());
  if (reply.cut === "end") return void response.end();

  toolCalls.forEach(({ name, input, id }, index) => {
    const call = { name, arguments: typeof input === "string" ? input : JSON.stringify(input) };
    response.write(
      delta({ tool_calls: [{ index, id: id ?? `call_${index}`, type: "function", function: call }] }),
    );
  });
  response.write(delta({}, reply.finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "stop")));
  const { usage = { input: 10, output: deltas + toolCalls.length } } = reply;
  if (usage)
    response.write(
      event({ choices: [], usage: { prompt_tokens: usage.input, completion_tokens: usage.output } }),
    );
  response.end("data: [DONE]\n\n");
}

/** An OpenAI-compatible server that streams what `script` returns. `baseUrl` is what a provider is given. */
export async function startModelServer(script: ModelScript = ({ lastText }) => `You said: ${lastText}`) {
  const requests: ModelRequest[] = [];
  const { url, stop } = await startHttpServer(async ({ url, headers }, response, body) => {
    if (url === "/v1/models") return sendJson(response, { data: [{ id: "scripted" }] });
    if (url !== "/v1/chat/completions")
      return sendJson(response, { error: { message: "No such path" } }, 404);

    const lastText = textOf(body.messages.at(-1).content);
    const request = { index: requests.length, headers, body, lastText, aborted: false, finished: false };
    requests.push(request);
    let reply: ModelReply = {};
    const gone = once(response, "close").then(() => {
      request.finished = response.writableFinished;
      request.aborted = !request.finished && !reply.cut;
    });

    const scripted = await model.script(request);
    reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (!reply.status) return stream(reply, response, gone);
    sendJson(
      response,
      { error: { message: reply.error ?? "Scripted failure" } },
      reply.status,
      reply.headers,
    );
  });

  const model = {
    baseUrl: `${url}/v1`,
    /** Every chat request so far. A long run may empty it. */
    requests,
    /** May be replaced at any time. */
    script,
    /** Forgets the requests so far, and answers the next ones with these in turn. The last is repeated. */
    play(...replies: (string | ModelReply)[]) {
      requests.length = 0;
      model.script = ({ index }) => replies[Math.min(index, replies.length - 1)];
    },
    stop,
  };
  return model;
}
