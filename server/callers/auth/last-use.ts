import { LRUCache } from "lru-cache";
import type { Core } from "../../core/core";

const everyMs = 60_000;

/** Notes when keys are used, at most once a minute for each, and without making a request wait. */
export function createLastUse({ db, log }: Pick<Core, "db" | "log">) {
  const noted = new LRUCache<string, true>({ max: 100_000, ttl: everyMs });
  const writes = new Set<Promise<unknown>>();

  return {
    note(keyId: string): void {
      if (noted.has(keyId)) return;
      noted.set(keyId, true);
      const due = [{ lastUsedAt: null }, { lastUsedAt: { lte: new Date(Date.now() - everyMs) } }];
      const write: Promise<unknown> = db.key
        .updateMany({ where: { id: keyId, OR: due }, data: { lastUsedAt: new Date() } })
        .catch((err) => log.warn({ err, keyId }, "Could not note a key's last use"))
        .finally(() => writes.delete(write));
      writes.add(write);
    },
    written: () => Promise.all(writes),
  };
}
