import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { v5 as uuidFrom } from "uuid";
import type { WebSocket } from "ws";
import type { Presence } from "../agents/connectors";
import type { Config } from "../core/config";
import type { Connectors } from "../runtimes/connected/connectors";
import type { Hello, Status, ToConnector } from "../runtimes/connected/protocol";
import { sendSoon } from "../runtimes/connected/transport";
import type { Engine } from "../tasks/engine";
import type { Connection, SeatedTurn } from "../tasks/worker/seats";
import { TurnRelay, type Line, type RunFrame } from "./relay";

/** Beyond so many bytes that wait, in either direction, no more is read. */
const backlogBytes = 4 * 2 ** 20;
/** What a frame takes in memory beside its bytes. */
const frameBytes = 500;

/** One socket of one connector, and the turns that run through it. */
export class ConnectorSocket implements Connection, Line {
  readonly id = randomUUID();
  readonly connectorId: string;
  readonly agentId: string;
  status: Status;
  caughtUp: Promise<void> | undefined;
  isOpen = true;
  private readonly relays = new Map<string, TurnRelay>();
  /** The tasks whose runs the connector has brought along, and whose turns are still elsewhere. Unknown at first. */
  private awaited: string[] | undefined;
  private isTakingOver = false;
  private unreadBytes = 0;

  constructor(
    readonly config: Config,
    private readonly connectors: Connectors,
    private readonly wire: { socket: WebSocket; stream: Socket },
    readonly token: { id: string; agentId: string },
    private readonly hello: Hello,
  ) {
    // With another token the same id is another connector, so none can pass for another.
    this.connectorId = uuidFrom(hello.id, token.id);
    this.agentId = token.agentId;
    this.status = hello.status;
  }

  get code() {
    return this.status.code;
  }

  get seats(): number {
    if (!this.isOpen || this.status.isLeaving || !this.awaited) return 0;
    return Math.max(0, this.hello.turns - this.awaited.length);
  }

  get isAwaitingTurns(): boolean {
    return this.awaited?.length !== 0;
  }

  get presence(): Presence {
    const { code, loadError, isLeaving } = this.status;
    return {
      id: this.connectorId,
      connectionId: this.id,
      tokenId: this.token.id,
      agentId: this.agentId,
      state: !this.isOpen ? "away" : isLeaving ? "leaving" : "ready",
      host: this.hello.host,
      source: code.source,
      codeVersion: code.version,
      loadError,
      turns: this.hello.turns,
      runningTurns: this.relays.size,
    };
  }

  seat(turn: SeatedTurn): () => void {
    const taskId = turn.task().origin.id;
    const relay = new TurnRelay(this, turn);
    this.relays.set(taskId, relay);
    this.connectors.relays.set(taskId, relay);
    // It may have been claimed just before the connector left.
    if (!this.isOpen) relay.leave("letGo");
    else if (this.status.isLeaving) turn.handOver();

    return () => {
      if (this.connectors.relays.get(taskId) === relay) this.connectors.relays.delete(taskId);
      // The task's next turn may have begun here already.
      const isLatest = this.relays.get(taskId) === relay && this.relays.delete(taskId);
      relay.close();
      if (isLatest) this.send({ type: "stop", taskId });
      this.releaseIfIdle();
    };
  }

  /** Takes over the connector's turns from earlier sockets, and stops those of its runs that have none. */
  async takeOver(tasks: Engine): Promise<void> {
    if (this.isTakingOver || !this.isOpen) return;
    this.isTakingOver = true;
    const left = await tasks.takeOver(this).finally(() => (this.isTakingOver = false));
    for (const taskId of this.awaited ?? this.hello.taskIds)
      if (!left.includes(taskId) && !this.relays.has(taskId)) this.send({ type: "stop", taskId });
    this.awaited = left;
    this.releaseIfIdle();
  }

  send(frame: ToConnector): void {
    const { socket, stream } = this.wire;
    if (!this.isOpen) return;
    const text = JSON.stringify(frame);
    if (socket.bufferedAmount + text.length < backlogBytes) return sendSoon(socket, stream, text);
    const sent: Promise<void> = new Promise<void>((resolve) => sendSoon(socket, stream, text, resolve)).then(
      () => {
        if (this.caughtUp === sent) this.caughtUp = undefined;
      },
    );
    this.caughtUp = sent;
  }

  /** A frame for a turn that this socket does not hold goes nowhere. */
  async receive(frame: RunFrame, body: Buffer): Promise<void> {
    const { socket } = this.wire;
    this.unreadBytes += body.length + frameBytes;
    if (this.unreadBytes > backlogBytes) socket.pause();
    await this.relays.get(frame.taskId)?.receive(frame, body);
    this.unreadBytes -= body.length + frameBytes;
    if (socket.isPaused && this.unreadBytes <= backlogBytes) socket.resume();
  }

  setStatus(status: Status): void {
    this.status = status;
    if (status.isLeaving) for (const { turn } of this.relays.values()) turn.handOver();
    this.releaseIfIdle();
  }

  /** `letGo` leaves its turns for the connector's next socket. `giveUp` is for when it will have none. */
  close(code: number, reason: string, fate: "letGo" | "giveUp"): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.wire.socket.close(code, reason);
    for (const relay of this.relays.values()) relay.leave(fate);
  }

  private releaseIfIdle(): void {
    if (this.status.isLeaving && this.relays.size === 0 && !this.isAwaitingTurns)
      this.send({ type: "released" });
  }
}
