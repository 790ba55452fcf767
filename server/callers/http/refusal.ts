import { errorStatus, toBerthError, type BerthError } from "../../core/errors";
import type { Log } from "../../core/log";
import { WireError, wireStatus } from "./wire-error";

export interface Refusal {
  error: BerthError;
  status: number;
  /** What an HTTP reply must say besides. */
  headers: Record<string, string>;
}

/** What a caller is told of anything thrown. Berth's own faults are logged here, since callers never see their cause. */
export function refusalOf(thrown: unknown, log: Log, requestId?: string | null): Refusal {
  const error = toBerthError(thrown);
  if (error.code === "internal" && error.cause)
    log.error({ err: error.cause, requestId: requestId ?? undefined }, "A call failed");
  if (error instanceof WireError) return { error, status: wireStatus[error.kind], headers: error.headers };

  const status = errorStatus[error.code];
  const headers = {
    ...(status === 401 && { "www-authenticate": 'Bearer realm="berth"' }),
    ...((status === 429 || status === 503) && { "retry-after": String(error.retryAfterSeconds ?? 1) }),
  };
  return { error, status, headers };
}
