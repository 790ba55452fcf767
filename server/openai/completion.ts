/** A Chat Completions reply, whole or as a stream. */
import { setTimeout as sleep } from "node:timers/promises";
import type { TokenCounts } from "../billing/account";
import { toJsonLine } from "../callers/http/json";
import type { SseSource } from "../callers/http/sse";
import type { Errors } from "./errors";

export interface Heading {
  id: string;
  created: number;
  model: string;
}

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** All of a reply but its text. */
export interface Ending {
  finishReason: "stop" | "length" | "tool_calls" | "content_filter";
  usage: TokenCounts;
  toolCalls?: ToolCall[];
  /** What OpenAI's shape has no place for. */
  berth?: object;
}

/** Yields the text as it comes. */
export type Reply = AsyncGenerator<string, Ending>;

export const inSeconds = (time: string | number) => Math.floor(new Date(time).getTime() / 1000);

const showUsage = ({ inputTokens, outputTokens, cacheReadTokens = 0, reasoningTokens = 0 }: TokenCounts) => ({
  prompt_tokens: inputTokens,
  completion_tokens: outputTokens,
  total_tokens: inputTokens + outputTokens,
  prompt_tokens_details: { cached_tokens: cacheReadTokens },
  completion_tokens_details: { reasoning_tokens: reasoningTokens },
});

export function completionOf(heading: Heading, text: string, ending: Ending) {
  const { finishReason, usage, toolCalls, berth } = ending;
  const content = toolCalls && !text ? null : text;
  const message = { role: "assistant", content, refusal: null, tool_calls: toolCalls };
  return {
    ...heading,
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason }],
    usage: showUsage(usage),
    berth,
  };
}

/** How long a stream's headers wait for its first text. A refusal that comes by then gets its HTTP status. */
const headersWaitMs = 2000;

interface StreamOptions {
  heading: Heading;
  withUsage: boolean;
  errors: Errors;
  /** Aborts with the error that ends the stream. */
  signal: AbortSignal;
  /** Called once nobody will read on, at least once. */
  close(): void;
}

/** Throws what the reply does at its start. */
export async function streamOf(reply: Reply, options: StreamOptions): Promise<SseSource> {
  const { heading, withUsage, errors, signal, close } = options;
  const event = (fields: object) =>
    `data: ${toJsonLine({ ...heading, object: "chat.completion.chunk", ...fields })}\n\n`;
  const chunk = (delta: object, finishReason: string | null = null, berth?: object) =>
    event({ choices: [{ index: 0, delta, logprobs: null, finish_reason: finishReason }], berth });

  const lastChunks = ({ toolCalls = [], finishReason, usage, berth }: Ending) =>
    [
      ...toolCalls.map((call, index) => chunk({ tool_calls: [{ index, ...call }] })),
      chunk({}, finishReason, berth),
      withUsage ? event({ choices: [], usage: showUsage(usage) }) : "",
      "data: [DONE]\n\n",
    ].join("");

  let first: ReturnType<Reply["next"]> | undefined = reply.next();
  await Promise.race([first, sleep(headersWaitMs, undefined, { ref: false })]);

  let hasOpened = false;
  return {
    async next() {
      if (!hasOpened) {
        hasOpened = true;
        return { text: chunk({ role: "assistant", content: "" }), final: false };
      }
      try {
        const { done, value } = await (first ?? reply.next());
        first = undefined;
        signal.throwIfAborted();
        return { text: done ? lastChunks(value) : chunk({ content: value }), final: !!done };
      } catch (error) {
        return { text: errors.event(error), final: true };
      }
    },
    close,
  };
}
