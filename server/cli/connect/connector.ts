import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { describeError, OperatorError } from "../../core/errors";
import {
  closeCodes,
  type FromConnector,
  type Status,
  type ToConnector,
  type Welcome,
} from "../../runtimes/connected/protocol";
import { beatMs, keepAlive, sendSoon } from "../../runtimes/connected/transport";
import { dial, Refused, type Wire } from "./dial";
import { crashed, Journal, type Outlet } from "./journal";
import type { Program } from "./program";

export interface ConnectorOptions {
  urls: string[];
  token: string;
  turns: number;
  /** Tells the person at the terminal. `event` is the same for a program. */
  report(event: string, text: string): void;
}

/** Keeps a socket to Berth, and the runs that outlive it. */
export class Connector implements Outlet {
  private readonly id = randomUUID();
  private readonly journals = new Map<string, Journal>();
  /** A replica that asks for one of these again must hear that it is gone, or it would run twice. */
  private readonly stopped = new LRUCache<string, number>({ max: 10_000 });
  private isLeaving = false;
  private hasHungUp = false;
  private loadError: string | null = null;
  private welcome: Welcome | undefined;
  private wire: Wire | undefined;

  constructor(
    private readonly options: ConnectorOptions,
    private program: Program,
  ) {}

  /** Until Berth has stated its own, they serve only to pace the dialling. */
  get limits() {
    return this.welcome ?? { leaseSeconds: 30, drainSeconds: 0, maxBytes: 0 };
  }

  /** Resolves once it has left. Throws if Berth refuses it for good. */
  async run(): Promise<void> {
    const { token, report } = this.options;
    let { urls } = this.options;
    let lastProblem: string | undefined;
    for (let waitMs = 0; !this.isOver();) {
      const { leaseSeconds } = this.limits;
      try {
        const wire = await dial(urls, token, Math.max(2000, (leaseSeconds * 1000) / 3));
        urls = [wire.url];
        if (await this.serve(wire)) [waitMs, lastProblem] = [0, undefined];
      } catch (error) {
        if (error instanceof OperatorError) throw error;
        const problem = describeError(error);
        if (this.isFinal(error)) throw new OperatorError(`${urls[0]} refused the connection. ${problem}`);
        if (problem !== lastProblem)
          report("retrying", `Cannot connect to ${urls[0]}, and will keep trying: ${problem}`);
        lastProblem = problem;
      }
      if (!this.isOver()) await sleep(waitMs * (0.5 + Math.random() / 2));
      waitMs = Math.min(waitMs * 2 + 50, beatMs(leaseSeconds));
    }
  }

  /** New runs get this program. Those under way finish with their own. */
  use(program: Program): void {
    this.program.retire();
    this.program = program;
    this.setLoadError(null);
  }

  setLoadError(error: string | null): void {
    this.loadError = error;
    this.tell({ type: "status", status: this.status });
  }

  /** Takes no more turns. Those that it has get as long as a replica's do to reach the end of a step. */
  leave(): void {
    const seconds = this.limits.drainSeconds;
    this.isLeaving = true;
    this.tell({ type: "status", status: this.status });
    if (this.journals.size > 0)
      this.options.report("leaving", `Finishing ${this.journals.size} running, for up to ${seconds} s.`);
    setTimeout(() => this.hangUp(), seconds * 1000).unref();
  }

  send(frame: string): void {
    if (this.wire) sendSoon(this.wire.socket, this.wire.stream, frame);
  }

  noteError(taskId: string, error: string): void {
    this.options.report("failed", `Task ${taskId} failed: ${error}`);
  }

  private get status(): Status {
    return { code: this.program.code, loadError: this.loadError, isLeaving: this.isLeaving };
  }

  private tell(frame: FromConnector): void {
    this.send(JSON.stringify(frame));
  }

  private isOver(): boolean {
    return this.hasHungUp || (this.isLeaving && this.journals.size === 0);
  }

  /** Once Berth has been reached, whatever else answers in its place is taken for an outage. */
  private isFinal(error: unknown): boolean {
    if (!(error instanceof Refused) || error.status >= 500 || error.status === 429) return false;
    return error.isFromBerth || !this.welcome;
  }

  /** Leaves now. The turns that it still has count as crashed. */
  hangUp(): void {
    const socket = this.wire?.socket;
    this.hasHungUp = true;
    socket?.close(closeCodes.done);
    setTimeout(() => socket?.terminate(), 2000).unref();
  }

  /** Until the socket closes. True if Berth took the connector in. */
  private async serve(wire: Wire): Promise<boolean> {
    const { turns, report } = this.options;
    const { socket, stream } = wire;
    const earlier = this.welcome;
    const impatience = setTimeout(() => this.welcome === earlier && socket.terminate(), 30_000);
    this.wire = wire;
    const host = hostname() || "unknown";
    this.tell({
      type: "hello",
      id: this.id,
      host,
      turns,
      status: this.status,
      taskIds: [...this.journals.keys()],
    });
    socket.on("message", (data) => {
      const frame: ToConnector = JSON.parse(String(data));
      if (frame.type !== "welcome") return this.hear(frame);
      this.welcome = frame;
      keepAlive(socket, stream, frame.leaseSeconds);
      const { source, version } = this.program.code;
      report("connected", `Connected to ${wire.url} as “${frame.agentName}”, with ${source} (${version}).`);
    });

    // The library follows every error with a close.
    const [code, reason] = await once(socket, "close").catch(() => [0, ""]);
    socket.terminate();
    socket.removeAllListeners("message");
    clearTimeout(impatience);
    this.wire = undefined;
    for (const journal of this.journals.values()) journal.pause();
    if (code === closeCodes.refused) throw new OperatorError(`Berth has cut the connection. ${reason}`);
    if (!this.isOver())
      report("disconnected", `The connection is lost, and running tasks go on. ${reason}`.trim());
    return this.welcome !== earlier;
  }

  private hear(frame: Exclude<ToConnector, Welcome>): void {
    switch (frame.type) {
      case "run": {
        const id = { taskId: frame.taskId, seq: frame.seq };
        const journal = this.journals.get(id.taskId);
        if (journal?.id.seq === id.seq) return journal.replay();
        if (this.stopped.get(id.taskId) === id.seq) return this.send(crashed(id));
        this.stop(id.taskId);
        return void this.journals.set(id.taskId, new Journal(id, frame.start, this.program, this));
      }
      case "answer": {
        const journal = this.journals.get(frame.taskId);
        return journal?.id.seq === frame.seq ? journal.receive(frame.answer) : undefined;
      }
      case "stop":
        return this.stop(frame.taskId);
      case "abandoned":
        // Every connector of the agent hears of it, and only one's server need know the task.
        return void this.program.abandon?.(frame.remoteTask).catch(() => {});
      case "released":
        return this.hangUp();
    }
  }

  private stop(taskId: string): void {
    const journal = this.journals.get(taskId);
    if (!journal) return;
    journal.stop();
    this.journals.delete(taskId);
    this.stopped.set(taskId, journal.id.seq);
  }
}
