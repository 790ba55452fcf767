import { setMaxListeners } from "node:events";

/**
 * A signal that aborts after `ms`, or with `signal`, until it is cleared. `AbortSignal.any` over `AbortSignal.timeout`
 * would take three signals, and Node 20 may collect the timeout, which then never fires (nodejs/node#57736).
 */
export function startDeadline(ms: number, signal?: AbortSignal | null) {
  const aborter = new AbortController();
  const expire = () =>
    aborter.abort(new DOMException(`No answer came in ${ms / 1000} seconds.`, "TimeoutError"));
  const follow = () => aborter.abort(signal?.reason);
  const timer = setTimeout(expire, ms).unref();
  if (signal?.aborted) follow();
  else if (signal) {
    // One turn may have any number of calls under way.
    setMaxListeners(0, signal);
    signal.addEventListener("abort", follow);
  }
  return {
    signal: aborter.signal,
    /** Starts the time again, which makes it a limit on silence. */
    extend: () => void timer.refresh(),
    clear() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", follow);
    },
  };
}

/** What the work leaves open, such as a connection, still ends with `signal`. */
export async function withDeadline<Result>(
  ms: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = startDeadline(ms);
  try {
    return await work(signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal);
  } finally {
    deadline.clear();
  }
}
