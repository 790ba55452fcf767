import { isDatabaseAway, isDiskFull } from "./database-errors";
import { describeError } from "./errors";
import type { Log } from "./log";

export interface Loop {
  /** Asks for a pass as soon as the one under way, if any, is over. */
  wake(): void;
  /** Resolves once the pass under way is over. */
  stop(): Promise<void>;
}

const awayNotice = (error: unknown) =>
  isDiskFull(error) ? "The database's disk is full" : "The database is away";

/**
 * Runs `pass` now and then again and again, never two at once. A pass that returns true has more to do,
 * and is run again without the wait. One that throws is logged, and tried again after the wait.
 */
export function startLoop(
  { name, everyMs, waitFirst = false, log }: { name: string; everyMs: number; waitFirst?: boolean; log: Log },
  pass: () => Promise<boolean | void>,
): Loop {
  let stopped = false;
  let woken = false;
  let away = false;
  let interrupt = () => {};

  const wait = () =>
    new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, everyMs);
      interrupt = () => {
        clearTimeout(timer);
        resolve();
      };
    });

  async function attempt(): Promise<boolean> {
    woken = false;
    try {
      const more = await pass();
      away = false;
      return more === true || woken;
    } catch (err) {
      if (!isDatabaseAway(err)) log.error({ err, loop: name }, "A background pass failed");
      else if (!away) log.warn({ loop: name, cause: describeError(err) }, awayNotice(err));
      away = isDatabaseAway(err);
      return false;
    }
  }

  const finished = (async () => {
    if (waitFirst) await wait();
    while (!stopped) {
      const again = await attempt();
      // Even a busy loop yields: on the embedded store, queries alone would starve the timers.
      if (!stopped) await (again ? new Promise(setImmediate) : wait());
    }
  })();

  return {
    wake() {
      woken = true;
      interrupt();
    },
    stop() {
      stopped = true;
      interrupt();
      return finished;
    },
  };
}
