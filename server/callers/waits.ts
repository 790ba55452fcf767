/** Calls that stay open: streams, and sends that wait for their task. */
import { BerthError } from "../core/errors";
import type { Call } from "./call";
import type { CallerDeps } from "./deps";

/** The reason with which a call is aborted once nobody is listening to it. */
export const callerGone = new BerthError("unavailable", "The caller has disconnected.");

export const shuttingDown = new BerthError("unavailable", "This replica is shutting down. Try again.", {
  retryAfterSeconds: 1,
});

export interface Wait {
  /** Aborts, with the error to tell, when the caller leaves, its key is revoked or the replica stops. */
  signal: AbortSignal;
  end(): void;
}

/** Counts what each key holds open on this replica. `take` returns the function that gives the place back. */
export function createAllowance(limit: number, what: string) {
  const held = new Map<string, number>();
  return {
    total: () => [...held.values()].reduce((sum, count) => sum + count, 0),
    take(keyId: string): () => void {
      const count = held.get(keyId) ?? 0;
      if (count >= limit) {
        const message = `This key already has ${limit} open ${what} (BERTH_MAX_STREAMS).`;
        throw new BerthError("rate-limited", message, { retryAfterSeconds: 1 });
      }
      held.set(keyId, count + 1);
      return () => {
        const left = (held.get(keyId) ?? 1) - 1;
        if (left > 0) held.set(keyId, left);
        else held.delete(keyId);
      };
    },
  };
}

export function createWaits({ config, auth }: CallerDeps) {
  const streams = createAllowance(config.BERTH_MAX_STREAMS, "streams");
  const open = new Set<(reason: BerthError) => void>();
  let closed = false;

  function begin({ caller, signal: gone }: Call, onEnd?: () => void): Wait {
    const controller = new AbortController();
    const leave = () => cut(callerGone);
    function cut(reason: BerthError) {
      end();
      controller.abort(reason);
    }
    function end() {
      if (!open.delete(cut)) return;
      gone.removeEventListener("abort", leave);
      unwatch();
      onEnd?.();
    }
    open.add(cut);
    gone.addEventListener("abort", leave);
    const unwatch = auth.watch(caller, cut);
    if (closed || gone.aborted) cut(closed ? shuttingDown : callerGone);
    return { signal: controller.signal, end: onEnd ? leave : end };
  }

  return {
    begin: (call: Call) => begin(call),
    /** A stream takes one of its key's places, and ending it also aborts its signal. */
    beginStream: (call: Call) => begin(call, streams.take(call.caller.keyId)),
    openStreams: streams.total,
    /** Ends streams with an error that says to try again, and answers waiting sends with their task. */
    close() {
      closed = true;
      for (const cut of open) cut(shuttingDown);
    },
  };
}

export type Waits = ReturnType<typeof createWaits>;
