import { setTimeout as sleep } from "node:timers/promises";
import {
  APICallError,
  type LanguageModelV3CallOptions,
  type LanguageModelV3StreamPart,
  type LanguageModelV3ToolCall,
} from "@ai-sdk/provider";
import { startCall } from "../tracing";
import { upstreamError } from "../upstream-error";
import type { Provider } from "./providers";

export interface Reply {
  text: string;
  calls: LanguageModelV3ToolCall[];
  finishReason: string;
  /** Absent if the provider reported none. */
  usage?: { inputTokens: number; outputTokens: number };
}

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

const retryDelaysMs = [250, 1000];
const longestWaitMs = 20_000;

/** How long to wait before another try, or undefined if there is to be none. */
function retryDelay(error: unknown, attempt: number): number | undefined {
  const delay = retryDelaysMs[attempt];
  if (delay === undefined || !APICallError.isInstance(error) || !error.isRetryable) return undefined;
  const asked = Number(error.responseHeaders?.["retry-after"]) * 1000 || 0;
  return asked > longestWaitMs ? undefined : Math.max(delay, asked);
}

/** Only opening the stream is tried again: once anything has come, the call has been made. */
async function openStream(provider: Provider, modelId: string, options: LanguageModelV3CallOptions) {
  const model = await provider.model(modelId);
  for (let attempt = 0; ; attempt++) {
    try {
      return (await model.doStream(options)).stream;
    } catch (error) {
      const delay = retryDelay(error, attempt);
      if (delay === undefined) throw error;
      await sleep(delay, undefined, { signal: options.abortSignal });
    }
  }
}

/** Some servers send zeros when they did not count, and no prompt has no tokens. */
function usageOf({ usage }: Finish): Reply["usage"] {
  const [inputTokens = 0, outputTokens = -1] = [usage.inputTokens.total, usage.outputTokens.total];
  const counted =
    [inputTokens, outputTokens].every(Number.isSafeInteger) && inputTokens > 0 && outputTokens >= 0;
  return counted ? { inputTokens, outputTokens } : undefined;
}

function failureOf({ name, apiKey }: Provider, error: unknown) {
  const status = APICallError.isInstance(error) && error.statusCode;
  const what = status && status >= 300 ? `answered ${status}` : "failed";
  const cause = error instanceof Error || typeof error === "string" ? error : JSON.stringify(error);
  return upstreamError(`The provider ${name} ${what}`, cause, [apiKey]);
}

/** One model call. It yields the text as it comes, and throws unless the provider finished its reply. */
export async function* callModel(
  provider: Provider,
  modelId: string,
  options: LanguageModelV3CallOptions,
): AsyncGenerator<{ type: "text"; text: string }, Reply> {
  const { span, headers, fail } = startCall(`chat ${modelId}`, {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": provider.kind,
    "gen_ai.request.model": modelId,
  });
  try {
    let text = "";
    const calls: LanguageModelV3ToolCall[] = [];
    let finish: Finish | undefined;
    for await (const part of await openStream(provider, modelId, { ...options, headers })) {
      if (part.type === "text-delta" && part.delta) {
        text += part.delta;
        yield { type: "text", text: part.delta };
      } else if (part.type === "tool-call") calls.push(part);
      else if (part.type === "finish") finish = part;
      else if (part.type === "error") throw part.error;
    }
    if (!finish?.finishReason.raw) throw new Error("Its stream ended before the reply did.");
    if (finish.finishReason.unified === "error")
      throw new Error(`It stopped with ${finish.finishReason.raw}.`);

    const usage = usageOf(finish);
    span.setAttributes({
      "gen_ai.usage.input_tokens": usage?.inputTokens,
      "gen_ai.usage.output_tokens": usage?.outputTokens,
    });
    return { text, calls, finishReason: finish.finishReason.unified, usage };
  } catch (error) {
    options.abortSignal?.throwIfAborted();
    const failure = failureOf(provider, error);
    fail(failure);
    throw failure;
  } finally {
    span.end();
  }
}

/** Makes the call without passing its text on. */
export async function wholeReply(call: ReturnType<typeof callModel>): Promise<Reply> {
  for (;;) {
    const next = await call.next();
    if (next.done) return next.value;
  }
}
