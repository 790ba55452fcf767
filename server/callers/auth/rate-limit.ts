import { LRUCache } from "lru-cache";
import { BerthError } from "../../core/errors";

const windowMs = 60_000;

/**
 * Returns the function that counts one request against a key's limit, and throws once that is used up. The minute
 * starts with its first request. Each replica counts for itself, which keeps a write off the hot path.
 */
export function createRateLimit(now = () => performance.now()) {
  const windows = new LRUCache<string, { endsAt: number; used: number }>({ max: 100_000 });

  return (key: { id: string; requestsPerMinute: number | null }): void => {
    if (key.requestsPerMinute === null) return;
    let window = windows.get(key.id);
    if (!window || window.endsAt <= now()) {
      window = { endsAt: now() + windowMs, used: 0 };
      windows.set(key.id, window);
    }
    if (window.used < key.requestsPerMinute) return void window.used++;

    const retryAfterSeconds = Math.max(1, Math.ceil((window.endsAt - now()) / 1000));
    throw new BerthError(
      "rate-limited",
      `This key may make ${key.requestsPerMinute} requests a minute (requestsPerMinute). Try again in ${retryAfterSeconds} s.`,
      { retryAfterSeconds },
    );
  };
}
