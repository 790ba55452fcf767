import { setTimeout as sleep } from "node:timers/promises";
import { isDatabaseAway } from "../../core/database-errors";
import { throughOutage } from "../../core/outage";
import { Draft } from "../draft";
import type { Parts } from "../parts";
import type { Task } from "../task";

/** The task is no longer this worker's: it was canceled or deleted, or the lease ran out. */
export class LeaseLost extends Error {}

/** A worker's hold on one turn of a task, and its only way to write to it. */
export class Lease {
  /** The task as last committed or read. */
  task: Task;
  private readonly aborter = new AbortController();
  readonly signal = this.aborter.signal;
  private queue: Promise<unknown> = Promise.resolve();
  private lost = false;
  private readonly watch;

  constructor(
    private readonly parts: Parts,
    claim: Draft,
  ) {
    this.task = claim.task;
    const onChange = () => void this.enqueue(() => this.catchUp()).catch((error) => this.abort(error));
    this.watch = parts.feed.watch(claim.task.origin.id, claim.task.seq, onChange);
    // A claim is committed before anyone can watch its task, and the sender's stream will ask for it.
    this.watch.channel.recent = claim.events.slice(-1);
    // A cancel may have been heard of already.
    onChange();
  }

  abort(reason: unknown): void {
    this.aborter.abort(reason);
  }

  /** Gives the task up: nothing more will be written. */
  lose(): LeaseLost {
    const error = new LeaseLost("The task is no longer this worker's.");
    this.lost = true;
    this.abort(error);
    return error;
  }

  release(): void {
    this.watch.stop();
  }

  /** Commits what `revise` adds, after any earlier write. If a message gets in first, `revise` runs again. */
  write(revise: (draft: Draft) => void): Promise<Draft> {
    return this.enqueue(async () => {
      const deadline = Date.now() + this.parts.replica.leaseSeconds * 1000;
      while (!this.lost && Date.now() < deadline) {
        const draft = new Draft(this.task);
        revise(draft);
        try {
          if (await this.commit(draft)) return draft;
        } catch (error) {
          if (!isDatabaseAway(error)) throw error;
          await sleep(250);
        }
      }
      throw this.lose();
    });
  }

  /** False if the draft has to be made again. */
  private async commit(draft: Draft): Promise<boolean> {
    if (draft.events.length === 0 || (await this.parts.store.commit({ draft, leased: true }))) {
      this.task = draft.task;
      return true;
    }
    const { seq, received } = this.task;
    await this.reload();
    // Nobody has written, so it was the lease that failed.
    if (this.task.seq === seq) throw this.lose();
    // Others add nothing but messages to a task that is still ours. Any further event is therefore our
    // own: an earlier try of this write did commit, and only its answer was lost with the connection.
    return this.task.seq - seq > this.task.received - received;
  }

  private async catchUp(): Promise<void> {
    const { head, deleted } = this.watch.channel;
    if (this.signal.aborted || (head <= this.task.seq && !deleted)) return;
    await throughOutage(() => this.reload(), this.signal);
  }

  private async reload(): Promise<void> {
    const task = await this.parts.store.load({ id: this.task.origin.id });
    if (task?.status.state !== "working" || task.turn !== this.task.turn) throw this.lose();
    this.task = task;
  }

  private enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }
}
