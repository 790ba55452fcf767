import { EventSourceParserStream } from "eventsource-parser/stream";
import { z } from "zod";
import { tryParseJson } from "@/lib/json";
import type { SavedAuth } from "../../agents/remote-access";
import type { Core } from "../../core/core";
import { describeError } from "../../core/errors";
import type { Settings } from "../../core/settings";
import { withoutSecrets } from "../upstream-error";
import { credentialsFor } from "./credentials";
import { maybe, maybeText } from "./loose";
import { classify, RemoteError, type RemoteProblem } from "./remote-error";

/** What the owner saved. Only the origins of these URLs get the credentials, or may be private. */
export interface RemoteTarget {
  url: string;
  endpoint?: string | null;
  streaming?: boolean;
  auth?: SavedAuth;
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

/** Ends the last event, so that one that lacks its blank line is read, and one that was cut short is noticed. */
const endLastEvent = () =>
  new TransformStream<string, string>({ flush: (controller) => controller.enqueue("\n\n") });

export function connect(
  { config, outbound }: Pick<Core, "outbound"> & { config: Settings },
  target: RemoteTarget,
) {
  const saved = [target.url, target.endpoint ?? target.url];
  const isSaved = (url: string) => saved.some((each) => new URL(each).origin === new URL(url).origin);
  const fetch = outbound.fetcher({
    trustedUrls: target.trusted ? saved : [],
    timeoutMs: Math.ceil(config.BERTH_MAX_RUN_SECONDS * 1000),
    // A stream wraps each piece of its output in an event, and may repeat the whole at its end.
    maxBytes: config.BERTH_MAX_OUTPUT_BYTES * 4,
  });
  const credentials = credentialsFor(outbound, target.auth);
  /** For a server's own words, which may quote a credential. */
  const mask = (text: string) => withoutSecrets(text, [...credentials.secrets]);
  const problem = (kind: RemoteProblem, detail: string) => new RemoteError(kind, mask(detail));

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
    const withheld = kind === "unauthorized" && target.auth && !isSaved(url);
    const hint = withheld
      ? " Credentials are sent only to the URLs that you saved: set this one as the endpoint."
      : "";
    throw problem(kind, `${url} answered ${ok ? "with an error" : status}. ${said}${hint}`);
  }

  async function send({ url, headers, body, signal }: Exchange, isRetry = false): Promise<Response> {
    const own = isSaved(url) ? await credentials.headers() : {};
    const response = await fetch(url, {
      method: body === undefined ? "GET" : "POST",
      headers: {
        accept: "application/json",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...own,
        ...headers,
      },
      body: JSON.stringify(body),
      signal,
    });
    // What was refused at the door has not run, so it can be sent again with a new token.
    if (response.status !== 401 || isRetry || !credentials.renew(own)) return response;
    await response.body?.cancel();
    return send({ url, headers, body, signal }, true);
  }

  /** Yields the one result of a plain reply or each result of a stream, whichever of the two comes back. */
  async function* exchange(request: Exchange): AsyncGenerator<unknown, void> {
    const { url } = request;
    try {
      const response = await send(request);
      if (
        !response.ok ||
        !response.body ||
        !/event-stream/i.test(response.headers.get("content-type") ?? "")
      ) {
        return yield unwrap(url, response, await response.text());
      }
      const events = response.body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(endLastEvent())
        .pipeThrough(new EventSourceParserStream());
      for await (const { event, data } of events) {
        if (data.trim() === "[DONE]") return;
        const isObject = /^\s*\{/.test(data);
        if (isObject && tryParseJson(data) === undefined)
          throw problem("unreachable", `${url} broke off in the middle of an event.`);
        const result = isObject ? unwrap(url, response, data) : undefined;
        if (event === "error") throw problem("failed", `${url} sent an error. ${data}`);
        // Anything else is a heartbeat.
        if (isObject) yield result;
      }
    } catch (error) {
      throw error instanceof RemoteError ? error : problem("unreachable", `${url}: ${describeError(error)}`);
    }
  }

  async function request(once: Exchange): Promise<unknown> {
    for await (const result of exchange(once)) return result;
    throw problem("invalid-reply", `${once.url} sent an empty stream.`);
  }

  return { target, isSaved, mask, problem, logIn: credentials.headers, exchange, request };
}

export type Connection = ReturnType<typeof connect>;
