import type { Log } from "../log";
import { startLoop, type Loop } from "../loop";
import { reclaim } from "./reclaim";
import type { Store } from "./store";

/** What autovacuum would do, which PGlite lacks, and what makes room when the disk is full. */
export function startUpkeep(store: Store, log: Log): Loop[] {
  const { room } = store;
  let last = { loggedBytes: -1, endedAt: -Infinity, ms: 0 };

  async function makeRoom() {
    room.refresh();
    // Only a write can have freed anything. Nothing else is served meanwhile, so it gets a fifth of the time.
    const mayHelp = room.shortAt > last.endedAt && room.loggedBytes !== last.loggedBytes;
    if (!mayHelp || performance.now() - last.endedAt < 4 * last.ms) return;
    await store.alone((pg) => {
      const began = performance.now();
      return reclaim(pg, room).finally(() => {
        const endedAt = performance.now();
        last = { loggedBytes: room.loggedBytes, endedAt, ms: endedAt - began };
      });
    });
  }

  return [
    startLoop({ name: "room", everyMs: 500, waitFirst: true, log }, makeRoom),
    startLoop({ name: "vacuum", everyMs: 10 * 60_000, waitFirst: true, log }, async () => {
      await store.query("VACUUM (ANALYZE)");
      await store.query("CHECKPOINT");
    }),
  ];
}
