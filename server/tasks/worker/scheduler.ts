import type { AgentVersion } from "../../agents/agent-version";
import type { Core } from "../../core/core";
import type { Tenant } from "../../core/fair-share";
import { startLoop, type Loop } from "../../core/loop";
import type { TaskChange } from "../change";
import type { Holder } from "../events";
import type { Feed } from "../feed";
import { readClaim } from "../sql/claim-tasks";
import type { Replica } from "../sql/notices";
import { claimRound } from "./claim";
import { holderOf, Seats, type Connection } from "./seats";
import { Slots } from "./slots";

/** A turn's place among those that the replica is running. */
export interface Slot {
  /**
   * Gives the slot up while the turn waits for another task, which may need that very slot, and then waits
   * for one again. Once `signal` has aborted the turn has none, and must end.
   */
  releaseWhile<Result>(wait: () => Promise<Result>, signal: AbortSignal): Promise<Result>;
  /** Waits for a slot, for a turn that was taken over without one. */
  take(signal: AbortSignal): Promise<void>;
}

/** Runs a claimed turn to its end. It never rejects. */
type Run = (claim: TaskChange, slot: Slot, connection?: Connection) => Promise<void>;

/** A hand-over, a back-off that has run out and a missed notice are all found by looking. */
const pollMs = 500;

/** Decides which turns this replica runs. It is closed until the replica starts its worker. */
export class Scheduler {
  /** Not counting those that wait for a child. */
  runningTurns = 0;
  private readonly slots: Slots;
  private readonly seats = new Seats();
  /** A replica that only serves the web runs no turns but those of the connectors that it holds. */
  private readonly isWeb: boolean;
  private worker: { run: Run; claiming: Loop; stopListening(): void } | undefined;
  /** Tasks wait for a slot, so a new one may not pass them. */
  private behind = false;
  private limited = new Set<string>();
  /** Turns whose children have come back. They go before the queues. */
  private readonly returning = new Set<{ tenant: Tenant; resume(): void }>();
  private readonly busy = new Set<Promise<unknown>>();

  constructor(
    private readonly core: Core,
    private readonly replica: Replica,
    private readonly feed: Feed,
  ) {
    this.slots = new Slots(core.config.BERTH_WORKER_TURNS);
    this.isWeb = core.config.BERTH_ROLE === "web";
  }

  open(run: Run): void {
    const claiming = startLoop({ name: "claim", everyMs: pollMs, log: this.core.log }, () =>
      this.claimQueued(run),
    );
    const stopListening = this.feed.onNotice(({ state, workspaceId }) => {
      const mayHaveMadeRoom = state && state !== "working" && this.limited.has(workspaceId);
      if (state === "submitted" || mayHaveMadeRoom) claiming.wake();
    });
    this.worker = { run, claiming, stopListening };
  }

  connect(connection: Connection): () => void {
    this.seats.add(connection);
    return () => this.seats.remove(connection);
  }

  wake = () => this.worker?.claiming.wake();

  /** Claims nothing more, and resolves when every turn that was claimed is over. */
  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    worker?.stopListening();
    await worker?.claiming.stop();
    while (this.busy.size > 0) await Promise.allSettled(this.busy);
  }

  /** Claims a task as it is stored, if that passes nobody. An agent's own limit takes the queue's count. */
  async claimAtOnce(
    tenant: Tenant,
    agent: AgentVersion,
    claim: (holder?: Holder) => Promise<TaskChange>,
  ): Promise<boolean> {
    const { worker } = this;
    if (!worker || this.behind || agent.spec.maxConcurrentTurns || !this.slots.mayTake(tenant)) return false;
    const isConnected = agent.spec.runtime.kind === "connected";
    const connection = isConnected ? this.seats.findFree(agent.agentId) : undefined;
    if (isConnected ? !connection || this.seats.wanted.has(agent.agentId) : this.isWeb) return false;
    this.slots.take(tenant);
    if (connection) this.seats.take(connection);
    await this.track(
      claim(holderOf(connection)).then(
        (claimed) => this.start(worker.run, claimed, connection),
        (error) => {
          this.release(tenant);
          this.unseat(connection);
          throw error;
        },
      ),
    );
    return true;
  }

  /** Runs a turn that its connector has brought along. A replica that is closing leaves it for the next. */
  takeOver(claim: TaskChange, connection: Connection): void {
    if (!this.worker) return;
    this.seats.take(connection);
    this.start(this.worker.run, claim, connection);
  }

  /** True if there may be more to claim. */
  private async claimQueued(run: Run): Promise<boolean> {
    // A turn would only add to a full disk. Its task waits, and loses nothing.
    if (!this.core.hasRoom()) return false;
    const { slots, seats, isWeb } = this;
    const { claimed, behind, limited } = await claimRound(this.core.db, this.replica, {
      slots,
      seats,
      isWeb,
    }).finally(() => this.resumeReturning());
    this.behind = behind;
    this.limited = limited;
    for (const { row, connection } of claimed) {
      try {
        const claim = readClaim(row);
        this.feed.publish(claim);
        this.start(run, claim, connection);
      } catch (err) {
        this.core.log.error({ err, taskId: row.id }, "Claimed a task whose log cannot be read");
        this.release(row);
        this.unseat(connection);
      }
    }
    return claimed.length > 0;
  }

  /** Runs a turn whose seat has been taken, and its slot too unless it was taken over. */
  private start(run: Run, claim: TaskChange, connection: Connection | undefined): void {
    const tenant = claim.task.origin;
    let held = false;
    let over = false;
    let waits = 0;
    const hold = () => {
      // A module may leave a wait behind, or have two that overlap.
      if (held || over) return this.release(tenant);
      held = true;
      this.runningTurns++;
    };
    const release = () => {
      if (!held) return;
      held = false;
      this.runningTurns--;
      this.release(tenant);
    };
    const take: Slot["take"] = (signal) => this.retake(tenant, signal, hold);
    const releaseWhile: Slot["releaseWhile"] = async (wait, signal) => {
      waits++;
      release();
      try {
        return await wait();
      } finally {
        if (--waits === 0) await take(signal);
      }
    };
    if (!claim.before.claim) hold();
    void this.track(
      run(claim, { releaseWhile, take }, connection).finally(() => {
        over = true;
        release();
        this.unseat(connection);
      }),
    );
  }

  /** `onTaken` is called in the same moment, so that a turn which is ending cannot miss that it has a slot. */
  private retake(tenant: Tenant, signal: AbortSignal, onTaken: () => void): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = () => this.returning.delete(waiter) && reject(signal.reason);
      const resume = () => {
        signal.removeEventListener("abort", giveUp);
        onTaken();
        resolve();
      };
      const waiter = { tenant, resume };
      signal.addEventListener("abort", giveUp);
      this.returning.add(waiter);
      this.resumeReturning();
    });
  }

  private resumeReturning(): void {
    for (const waiter of this.returning) {
      if (!this.slots.mayTake(waiter.tenant)) continue;
      this.slots.take(waiter.tenant);
      this.returning.delete(waiter);
      waiter.resume();
    }
  }

  private release(tenant: Tenant): void {
    this.slots.release(tenant);
    this.resumeReturning();
    if (this.behind) this.wake();
  }

  private unseat(connection: Connection | undefined): void {
    if (!connection) return;
    this.seats.release(connection);
    if (this.seats.wanted.has(connection.agentId)) this.wake();
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    this.busy.add(work);
    return work.finally(() => this.busy.delete(work));
  }
}
