import { once } from "node:events";
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { sendJson, startHttpServer } from "./http-server";
import { anthropic } from "./models/anthropic";
import { chat } from "./models/chat";
import { gemini } from "./models/gemini";
import { responses } from "./models/responses";
import { Refusal, refuseIf } from "./models/rules";

export { gate } from "./http-server";

export interface ModelRequest {
  /** Counts from 0. */
  index: number;
  url: string;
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
  /** Comes first, in the service's own form. */
  reasoning?: string;
  text?: string | Iterable<Chunk> | AsyncIterable<string>;
  /** A string as `input` is sent as it is, JSON or not. */
  toolCalls?: { name: string; input: unknown; id?: string }[];
  /** By default 10 in, and one out for each delta. Null sends none. */
  usage?: { input: number; output: number; cached?: number; written?: number; reasoning?: number } | null;
  /** In the words of Chat Completions, which the other APIs put in theirs. */
  finishReason?: string;
  /** Answers with this HTTP status, and no stream. */
  status?: number;
  error?: string;
  errorCode?: string;
  headers?: Record<string, string>;
  /** After the text, drops the connection, ends the body or reports an overload, and does not finish. */
  cut?: "drop" | "end" | "overload";
}

export type ModelScript = (request: ModelRequest) => string | ModelReply | Promise<string | ModelReply>;

export interface ModelServerOptions {
  /** Whose rules it keeps. `compatible` has those that all of Chat Completions' servers share. */
  service?:
    | ("openai" | "azure" | "anthropic" | "gemini")
    | ("compatible" | "deepseek" | "llama.cpp" | "vllm" | "ollama" | "mistral");
  /** In tokens. A longer prompt is refused. */
  window?: number;
  /** False refuses pictures and documents, at a service where some models take them. */
  takesFiles?: boolean;
  /** With it, no other key is let in. */
  apiKey?: string;
  /** OpenAI's: whether the account gets summaries of reasoning, and whether the key may use Responses. */
  isVerified?: boolean;
  mayUseResponses?: boolean;
}

async function stream(reply: ModelReply, response: ServerResponse, gone: Promise<unknown>, open) {
  const { text = [], toolCalls = [] } = reply;
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  const writer = open((data) =>
    response.write(`data: ${data === "[DONE]" ? data : JSON.stringify(data)}\n\n`),
  );
  if (reply.reasoning !== undefined) writer.think(reply.reasoning);

  let deltas = 0;
  function send(content: string) {
    deltas++;
    writer.say(content);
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
  if (reply.cut === "overload") writer.overload();
  if (reply.cut) return void response.end();

  toolCalls.forEach(writer.call);
  const { usage = { input: 10, output: deltas + toolCalls.length } } = reply;
  writer.finish(reply.finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "stop"), usage);
  response.end();
}

/** The API that a service speaks at this URL, or "models" for its list. */
function route({ service }: ModelServerOptions, url: string) {
  let path: string | false = url.split("?")[0];
  if (service === "azure") {
    const dated = /^\/openai(?:\/deployments\/[^/]+(\/chat\/completions)|(\/responses|\/models))$/.exec(path);
    if (dated && !/[?&]api-version=/.test(url)) return undefined;
    path = dated ? `/v1${dated[1] ?? dated[2]}` : path.startsWith("/openai/v1/") && path.slice(7);
  }
  if (path === "/v1/models") return "models";
  if (service === "anthropic") return path === "/v1/messages" && anthropic;
  if (service === "gemini") return /^\/v1\/models\/.+:streamGenerateContent\?alt=sse$/.test(url) && gemini;
  if (path === "/v1/responses") return (service === "openai" || service === "azure") && responses;
  return path === "/v1/chat/completions" && chat;
}

function checkKey({ service, apiKey, mayUseResponses }: ModelServerOptions, headers, api) {
  const header = { azure: "api-key", anthropic: "x-api-key", gemini: "x-goog-api-key" }[service];
  const isKnown = header ? headers[header] === apiKey : headers.authorization === `Bearer ${apiKey}`;
  refuseIf(apiKey && !isKnown, "Incorrect API key provided.", 401);
  refuseIf(
    api === responses && !mayUseResponses,
    "You have insufficient permissions for this operation. Missing scopes: api.responses.write.",
    401,
  );
}

/**
 * A provider that refuses what the real service refuses, and otherwise streams what `script` returns.
 * `baseUrl` is what a provider is given.
 */
export async function startModelServer(
  script: ModelScript = ({ lastText }) => `You said: ${lastText}`,
  given: ModelServerOptions = {},
) {
  const defaults = {
    service: "compatible",
    takesFiles: true,
    isVerified: true,
    mayUseResponses: true,
  } as const;
  const options: ModelServerOptions = { ...defaults, ...given };
  const requests: ModelRequest[] = [];
  const refusals: string[] = [];
  const { url, stop } = await startHttpServer(async ({ url, headers }, response, body) => {
    const api = route(options, url);
    if (!api) return sendJson(response, { error: { message: "No such path" } }, 404);
    if (api === gemini) body.model = /models\/(.+):/.exec(url)[1];
    try {
      checkKey(options, headers, api);
      if (api === "models") {
        const isGemini = options.service === "gemini";
        return sendJson(
          response,
          isGemini ? { models: [{ name: "models/scripted" }] } : { data: [{ id: "scripted" }] },
        );
      }
      api.check(body, options);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.message);
      return sendJson(
        response,
        (api.error ?? chat.error)(error.message, error.status, error.fields),
        error.status,
      );
    }

    const lastText = api.lastText(body);
    const request = { index: requests.length, url, headers, body, lastText, aborted: false, finished: false };
    requests.push(request);
    let reply: ModelReply = {};
    const gone = once(response, "close").then(() => {
      request.finished = response.writableFinished;
      request.aborted = !request.finished && !reply.cut;
    });

    const scripted = await model.script(request);
    reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (!reply.status) return stream(reply, response, gone, (send) => api.writer(send, body, options, reply));
    const error = api.error(reply.error ?? "Scripted failure", reply.status, { code: reply.errorCode });
    sendJson(response, error, reply.status, reply.headers);
  });

  const model = {
    baseUrl: options.service === "azure" ? url : `${url}/v1`,
    /** Every request so far that the service's rules let through. A long run may empty it. */
    requests,
    /** What it said to the others. */
    refusals,
    /** These may be changed at any time. */
    options,
    script,
    /** Forgets the requests so far, and answers the next ones with these in turn. The last is repeated. */
    play(...replies: (string | ModelReply)[]) {
      requests.length = refusals.length = 0;
      model.script = ({ index }) => replies[Math.min(index, replies.length - 1)];
    },
    stop,
  };
  return model;
}
