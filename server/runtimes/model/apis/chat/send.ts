import { STATUS_CODES } from "node:http";
import { text } from "node:stream/consumers";
import { APICallError, type LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { createParser } from "eventsource-parser";
import { Unreachable } from "../../../../core/outbound";
import type { Access, Sending } from "../api";
import { ChunkReader } from "./chunks";

async function* partsOf(body: AsyncIterable<Buffer>): AsyncGenerator<LanguageModelV3StreamPart> {
  const reader = new ChunkReader();
  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => data !== "[DONE]" && reader.read(data) });
  for await (const bytes of body) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    yield* reader.take();
  }
  reader.end();
  yield* reader.take();
}

/** Resolves once the provider has taken the request. It fails with the errors that the SDK has for the other APIs. */
export async function send(access: Access, { body, headers, abortSignal }: { body: object } & Sending) {
  const call = { url: `${access.baseURL}/chat/completions`, requestBodyValues: undefined };
  const reply = await access
    .post(call.url, { headers: { ...access.headers, ...headers }, json: body, signal: abortSignal })
    .catch((error: unknown) => {
      if (!(error instanceof Unreachable)) throw error;
      throw new APICallError({ ...call, message: error.message, isRetryable: true });
    });
  if (reply.status < 300) return partsOf(reply.body);
  throw new APICallError({
    ...call,
    message: STATUS_CODES[reply.status] ?? "",
    statusCode: reply.status,
    responseHeaders: Object.fromEntries(
      Object.entries(reply.headers).map(([name, value]) => [name, String(value)]),
    ),
    responseBody: await text(reply.body).catch(() => ""),
  });
}
