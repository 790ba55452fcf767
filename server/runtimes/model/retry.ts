import type { Failure } from "./failure";

const delaysMs = [250, 1000, 2000, 4000, 8000];
const longestDelayMs = 15_000;

/** No try starts later than this after the first failure. Rate limits are mostly counted by the minute. */
const patienceMs: Partial<Record<Failure["kind"], number>> = {
  "rate-limited": 90_000,
  overloaded: 20_000,
  unreachable: 20_000,
};

/** The tries of one call. */
export class Retries {
  private count = 0;
  private since: number | undefined;

  /** Someone who is watching, as in a test of a provider, is not kept waiting. */
  constructor(private readonly isPatient: boolean) {}

  /** How long to wait before another try, or undefined if there is to be none. */
  delayAfter({ kind, retryAfterMs = 0 }: Failure, now = Date.now()): number | undefined {
    const patience = patienceMs[kind];
    if (patience === undefined) return undefined;
    if (this.count >= 2 && (kind === "unreachable" || !this.isPatient)) return undefined;
    this.since ??= now;
    const delay = Math.max(delaysMs[this.count++] ?? longestDelayMs, retryAfterMs);
    const left = (this.isPatient ? patience : 5000) - (now - this.since);
    if (delay <= left) return delay;
    // A limit that names a time within reach is always waited out, however often it has been hit.
    const isOwedAMinute = kind === "rate-limited" && this.isPatient && now - this.since < 60_000;
    return isOwedAMinute && delay <= patience ? delay : undefined;
  }
}
