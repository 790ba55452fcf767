/** One signed request to somebody's URL, for a task's webhook or for an alert. */
import { Webhook as StandardWebhook } from "standardwebhooks";
import { toColumn } from "../core/columns";
import type { Core } from "../core/core";
import { describeError } from "../core/errors";

export interface Payload {
  contentType: string;
  body: string;
}

export interface Post {
  url: string;
  /** The same on every attempt, so that a receiver can drop repeats. */
  id: string;
  /** It is signed with each. */
  secrets: string[];
  payload: Payload;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Result {
  httpStatus?: number;
  /** Undefined when the endpoint took it. */
  error?: string;
  durationMs: number;
}

const timeoutMs = 15_000;

function headersOf({ id, secrets, payload, headers }: Post) {
  const now = new Date();
  return {
    "content-type": payload.contentType,
    "user-agent": "Berth",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": secrets
      .map((secret) => new StandardWebhook(secret).sign(id, now, payload.body))
      .join(" "),
    ...headers,
  };
}

export async function post({ outbound }: Pick<Core, "outbound">, what: Post): Promise<Result> {
  const request = { method: "POST", headers: headersOf(what), body: what.payload.body, signal: what.signal };
  const started = performance.now();
  const outcome = await outbound
    .fetcher({ timeoutMs, maxBytes: 65_536 })(what.url, request)
    .then(
      ({ ok, status, body }) => {
        // Only the status counts. The rest is read and dropped, so that the connection can be used again.
        body?.pipeTo(new WritableStream()).catch(() => {});
        const note = status < 400 ? ", and redirects are not followed" : "";
        return { httpStatus: status, error: ok ? undefined : `The endpoint answered ${status}${note}.` };
      },
      (error: Error) => ({
        error:
          error.name === "TimeoutError"
            ? `The endpoint did not answer within ${timeoutMs / 1000} seconds.`
            : toColumn(describeError(error)),
      }),
    );
  return { ...outcome, durationMs: Math.round(performance.now() - started) };
}
