import { startLoop } from "../core/loop";
import { deleteOldAlerts, look } from "./raise";
import { startSending } from "./send";
import type { AlertDeps } from "./watch";

/** With no task moving, only a connector or an owner can give cause. */
const idleMs = 5000;

/** A task is stamped before it commits, and by another replica's clock, so each look goes back this far. */
const overlapMs = 30_000;
/** A starting replica cannot know when the last look was. */
const firstLookBackMs = 86_400_000;

/** Every worker looks for alerts, and delivers them. Returns the way to stop. */
function startWatching(deps: AlertDeps) {
  const { db, log, tasks } = deps;
  const sending = startSending(deps);
  let since = new Date(Date.now() - firstLookBackMs);
  let [notBefore, notAfter] = [0, 0];
  let tasksMoved = false;
  const stopListening = tasks.onNotice(() => (tasksMoved = true));

  const looking = startLoop({ name: "alerts", everyMs: 1000, waitFirst: true, log }, async () => {
    const began = Date.now();
    if (began < (tasksMoved ? notBefore : notAfter)) return;
    tasksMoved = false;
    if ((await look(deps, since)) > 0) sending.wake();
    since = new Date(began - overlapMs);
    notAfter = Date.now() + idleMs;
    // A large store is looked at less often, so that looking takes about a twentieth of the time at most.
    notBefore = Math.min(began + (Date.now() - began) * 20, notAfter);
  });
  const deleting = startLoop({ name: "old-alerts", everyMs: 3_600_000, log }, async () => {
    await deleteOldAlerts(db);
  });

  return () => {
    stopListening();
    return Promise.all([looking.stop(), deleting.stop(), sending.stop()]);
  };
}

export function createAlerts(deps: AlertDeps) {
  let stop: (() => Promise<unknown>) | undefined;
  return {
    startWorker: () => void (stop ??= startWatching(deps)),
    close: async () => void (await stop?.()),
  };
}
