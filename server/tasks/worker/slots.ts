import type { Draft } from "../draft";

interface Runner {
  /** Runs a claimed turn to its end. It never rejects. */
  run(claim: Draft): Promise<void>;
  /** There is room for queued work. */
  wake(): void;
}

/** Keeps a worker to its limit of concurrent turns. Closed until the replica starts its worker. */
export class Slots {
  private taken = 0;
  private worker: Runner | undefined;
  /** The queue has more than this worker has room for, so a new task may not pass it. */
  private behind = false;
  private readonly busy = new Set<Promise<unknown>>();

  constructor(private readonly limit: number) {}

  open(worker: Runner): void {
    this.worker = worker;
  }

  /** Takes nothing more, and resolves when every turn that was claimed is over. */
  async close(): Promise<void> {
    this.worker = undefined;
    while (this.busy.size > 0) await Promise.allSettled(this.busy);
  }

  /** Claims a task as it is stored, if there is room and nobody is waiting. */
  async claimAtOnce(claim: () => Promise<Draft>): Promise<boolean> {
    if (this.behind || this.taken >= this.limit) return false;
    return (await this.fill(1, async () => [await claim()])) === 1;
  }

  /** Claims from the queue. True if there may be more there, and room for it. */
  async claimQueued(claim: (count: number) => Promise<Draft[]>): Promise<boolean> {
    // Some room is left for the tasks that arrive while this statement runs.
    const count = Math.max(0, Math.min(this.limit - this.taken, Math.ceil(this.limit / 4)));
    this.behind = count === 0 || (await this.fill(count, () => claim(count))) === count;
    return this.behind && this.taken < this.limit;
  }

  /** Gives a turn's slot up while it waits for another task, which may need that very slot. */
  async lend<Result>(wait: () => Promise<Result>): Promise<Result> {
    this.free(1);
    try {
      return await wait();
    } finally {
      this.taken += 1;
    }
  }

  private fill(count: number, claim: () => Promise<Draft[]>): Promise<number> {
    const { worker } = this;
    if (!worker) return Promise.resolve(0);
    this.taken += count;
    const start = (claims: Draft[]) => {
      this.taken += claims.length;
      for (const each of claims) void this.track(worker.run(each).finally(() => this.free(1)));
      return claims.length;
    };
    return this.track(
      claim()
        .then(start)
        .finally(() => this.free(count)),
    );
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    this.busy.add(work);
    return work.finally(() => this.busy.delete(work));
  }

  private free(count: number): void {
    this.taken -= count;
    if (this.behind) this.worker?.wake();
  }
}
