import { setTimeout as sleep } from "node:timers/promises";
import type { Tx } from "../../core/database";
import { isDatabaseAway } from "../../core/database-errors";
import { withDeadline } from "../../core/deadline";
import { BerthError } from "../../core/errors";
import { throughOutage } from "../../core/outage";
import { extractFiles } from "../../files/refs";
import { giveUsesTo } from "../../files/uses";
import { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import type { TaskEvent } from "../events";
import { LimitReached } from "../runtime";
import type { Lease } from "../sql/leases";
import type { Task } from "../task";
import { Output } from "./output";
import { RelayedOutput } from "./relayed-output";

/** The task is no longer this worker's: it was canceled or deleted, or the lease ran out. */
export class LeaseLost extends Error {}

type Revise = (change: TaskChange) => void;

/** The one writer of a turn. Its writes go one at a time, each under the lease, with the output so far in front. */
export class Writer {
  /** The task as last committed or read. */
  task: Task;
  readonly lease: Lease;
  readonly output: Output;
  private readonly aborter = new AbortController();
  /** Tells the runtime to stop. */
  readonly signal = this.aborter.signal;
  /** Output that a write has taken, and that stays for the next if that one is refused. */
  private taken: TaskEvent[] = [];
  private readonly fileUses: string[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private lost = false;
  private mayLetGo: ((task: Task) => boolean) | undefined;
  private readonly watch;

  constructor(
    private readonly deps: EngineDeps,
    claim: TaskChange,
    isRelayed = false,
  ) {
    const { origin, seq, outputBytes } = claim.task;
    this.task = claim.task;
    this.lease = { id: origin.id, claimSeq: seq };
    const abort = (error: unknown) => this.abort(error);
    this.output = new (isRelayed ? RelayedOutput : Output)(
      deps.config,
      outputBytes,
      () => void this.write().catch(abort),
    );

    const onChange = () => void this.enqueue(() => this.catchUp()).catch(abort);
    this.watch = deps.feed.watch(origin.id, seq, onChange);
    // A claim is committed before anyone can watch its task, and the sender's stream will ask for it.
    this.watch.channel.recent = claim.events.slice(-1);
    // A cancel may have been heard of already.
    onChange();
  }

  /** Commits what `revise` adds. If a message gets in first, `revise` runs again. Throws once the turn is aborted. */
  async write(revise?: Revise): Promise<TaskChange> {
    this.signal.throwIfAborted();
    return this.writeLast((change) => {
      this.signal.throwIfAborted();
      revise?.(change);
    });
  }

  /** The same, for the write that ends a turn which has been aborted. */
  writeLast(revise?: Revise): Promise<TaskChange> {
    return this.enqueue(async () => {
      for (;;) {
        // Output whose files cannot be stored has aborted the turn, and the write that says so goes without it.
        this.taken = this.taken.concat(await this.storeFiles(this.output.take()).catch(() => []));
        const change = new TaskChange(this.task);
        for (const event of this.taken) change.add(event);
        revise?.(change);
        if (await this.commit(change)) return change;
      }
    });
  }

  /** The value with references in place of its large parts, which the next write ties to the task. A failure aborts the turn. */
  async storeFiles<Value>(given: Value): Promise<Value> {
    const { value, contents } = extractFiles(given);
    if (contents.length === 0) return given;
    const { files, replica } = this.deps;
    const put = () => files.put(this.task.origin.workspaceId, contents);
    try {
      const useIds = await withDeadline(replica.leaseSeconds * 1000, undefined, (signal) =>
        throughOutage(put, signal),
      );
      // After `close`, nothing else would give them up.
      if (this.lost) await files.discard(useIds);
      else this.fileUses.push(...useIds);
      return value;
    } catch (error) {
      this.abort(
        error instanceof BerthError && error.code === "too-large" ? new LimitReached(error.message) : error,
      );
      throw this.signal.reason;
    }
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

  /** Gives the task up between two writes: the first two between which it passes the test. */
  letGoWhen(test: (task: Task) => boolean): void {
    this.mayLetGo = test;
    void this.enqueue(async () => {});
  }

  close(): void {
    this.lost = true;
    this.output.take();
    this.watch.stop();
    void this.deps.files.discard(this.fileUses);
  }

  /** False if the task has moved on, and the change has to be made again. It waits out an outage for a lease. */
  private async commit(change: TaskChange): Promise<boolean> {
    const deadline = Date.now() + this.deps.replica.leaseSeconds * 1000;
    const useIds = [...this.fileUses];
    const tieFiles = useIds.length > 0 ? (tx: Tx) => giveUsesTo(tx, useIds, this.lease.id) : undefined;
    for (let inDoubt = false; !this.lost && Date.now() < deadline; inDoubt = true) {
      try {
        if (change.events.length === 0) return true;
        if (await this.deps.store.commit({ change, leased: true }, tieFiles))
          return this.accept(change, useIds);
        if (inDoubt && (await this.isStored(change))) {
          // Messages may have come during the outage.
          if (change.task.claim) await this.reload();
          return this.accept(change, useIds);
        }
        await this.reload();
        // If nobody has written, it was the lease that failed.
        if (this.task.seq > change.before.seq) return false;
        break;
      } catch (error) {
        if (!isDatabaseAway(error)) throw error;
        await sleep(250);
      }
    }
    throw this.lose();
  }

  private accept({ task }: TaskChange, useIds: string[]): true {
    if (task.seq > this.task.seq) this.task = task;
    this.taken = [];
    this.fileUses.splice(0, useIds.length);
    return true;
  }

  /** An earlier try may have committed, and only its answer been lost with the connection. */
  private async isStored({ before, events }: TaskChange): Promise<boolean> {
    const [stored] = await this.deps.reader.readLog(before.origin.id, before.seq, 1);
    return JSON.stringify(stored) === JSON.stringify(events[0]);
  }

  private async catchUp(): Promise<void> {
    const { head, deleted } = this.watch.channel;
    if (this.signal.aborted || (head <= this.task.seq && !deleted)) return;
    await throughOutage(() => this.reload(), this.signal);
  }

  private async reload(): Promise<void> {
    const task = await this.deps.store.load({ id: this.lease.id });
    if (task?.claim?.seq !== this.lease.claimSeq) throw this.lose();
    this.task = task;
  }

  private enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {}).then(() => this.mayLetGo?.(this.task) && this.lose());
    return result;
  }
}
