import { EventSourceParserStream } from "eventsource-parser/stream";
import { z } from "zod";
import { tryParseJson } from "@/lib/json";
import type { Core } from "../../core/core";
import { describeError } from "../../core/errors";
import { withoutSecrets } from "../upstream-error";
import { maybe, maybeText } from "./loose";
import { classify, RemoteError, type RemoteProblem } from "./remote-error";

/** What the owner saved. Only the origins of these URLs get the token, or may be private. */
export interface RemoteTarget {
  url: string;
  endpoint?: string | null;
  token?: string;
  trusted: boolean;
}

export interface Exchange {
  url: string;
  headers?: Record<string, string>;
  /** Sent as JSON in a POST. Without it, the request is a GET. */
  body?: unknown;
  signal: AbortSignal;
}

const envelope = z.object({
  result: z.unknown().optional(),
  error: maybe(
    z.union([
      z.string().transform((message) => ({ message, code: undefined })),
      z.object({ code: maybe(z.number()), message: maybeText }),
    ]),
  ),
  detail: maybeText,
  status: z.unknown().optional(),
});

export function connect({ config, outbound }: Core, target: RemoteTarget) {
  const saved = [target.url, target.endpoint ?? target.url];
  const isSaved = (url: string) => saved.some((each) => new URL(each).origin === new URL(url).origin);
  const fetch = outbound.fetcher({
    trustedUrls: target.trusted ? saved : [],
    timeoutMs: Math.ceil(config.BERTH_MAX_RUN_SECONDS * 1000),
    // A stream wraps each piece of its output in an event, and may repeat the whole at its end.
    maxBytes: config.BERTH_MAX_OUTPUT_BYTES * 4,
  });
  /** An error in the server's own words, which may quote the token. */
  const problem = (kind: RemoteProblem, detail: string) =>
    new RemoteError(kind, withoutSecrets(detail, [target.token]));

  /** The result in a reply, with or without JSON-RPC around it. */
  function unwrap(url: string, { ok, status, headers }: Response, text: string): unknown {
    const location = headers.get("location");
    if (!ok && location)
      throw problem("unreachable", `${url} redirects to ${location}. Give that URL instead.`);
    const json = tryParseJson(text);
    const { result, error, detail, status: taskStatus } = envelope.safeParse(json).data ?? {};
    if (ok && json === undefined) throw problem("invalid-reply", `${url} did not answer with JSON.`);
    if (ok && (!error || result || taskStatus)) return result ?? json;

    const kind = classify(status, error?.code, text);
    const said = error?.message ?? detail ?? (/^\s*</.test(text) ? "" : text);
    const withheld = kind === "unauthorized" && target.token && !isSaved(url);
    const hint = withheld
      ? " The token is sent only to the URLs that you saved: set this one as the endpoint."
      : "";
    throw problem(kind, `${url} answered ${ok ? "with an error" : status}. ${said}${hint}`);
  }

  /** Yields the one result of a plain reply or each result of a stream, whichever of the two comes back. */
  async function* exchange({ url, headers, body, signal }: Exchange): AsyncGenerator<unknown, void> {
    try {
      const response = await fetch(url, {
        method: body === undefined ? "GET" : "POST",
        headers: {
          accept: "application/json",
          ...(body !== undefined && { "content-type": "application/json" }),
          ...(target.token && isSaved(url) && { authorization: `Bearer ${target.token}` }),
          ...headers,
        },
        body: JSON.stringify(body),
        signal,
      });
      if (
        !response.ok ||
        !response.body ||
        !/event-stream/i.test(response.headers.get("content-type") ?? "")
      ) {
        return yield unwrap(url, response, await response.text());
      }
      const events = response.body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream());
      for await (const { data } of events) {
        // Anything else is a heartbeat, or a marker such as [DONE].
        if (/^\s*\{/.test(data)) yield unwrap(url, response, data);
      }
    } catch (error) {
      throw error instanceof RemoteError ? error : problem("unreachable", `${url}: ${describeError(error)}`);
    }
  }

  async function request(once: Exchange): Promise<unknown> {
    for await (const result of exchange(once)) return result;
    throw problem("invalid-reply", `${once.url} sent an empty stream.`);
  }

  return { target, isSaved, problem, exchange, request };
}

export type Connection = ReturnType<typeof connect>;
