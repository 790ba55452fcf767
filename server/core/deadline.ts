/**
 * A signal that aborts after `ms`, or with `signal`. `AbortSignal.any` over `AbortSignal.timeout` would do
 * the same, but Node 20 may collect the timeout, which then never fires (nodejs/node#57736).
 */
export function startDeadline(ms: number, signal?: AbortSignal | null) {
  const aborter = new AbortController();
  const expire = () =>
    aborter.abort(new DOMException(`No answer came in ${ms / 1000} seconds.`, "TimeoutError"));
  const timer = setTimeout(expire, ms).unref();
  return {
    signal: signal ? AbortSignal.any([signal, aborter.signal]) : aborter.signal,
    /** Starts the time again, which makes it a limit on silence. */
    extend: () => void timer.refresh(),
    clear: () => clearTimeout(timer),
  };
}

export async function withDeadline<Result>(
  ms: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = startDeadline(ms, signal);
  try {
    return await work(deadline.signal);
  } finally {
    deadline.clear();
  }
}
