/** The connectors' sockets on this replica, and the record of them that all replicas share. */
import type { Json } from "@/lib/content";
import {
  connectorChannel,
  expireConnectors,
  forgetConnector,
  recordConnector,
  renewConnectors,
  reprieveConnectors,
  updateConnector,
  type ConnectorNotice,
} from "../agents/connectors";
import type { CallerDeps } from "../callers/deps";
import { startLoop, type Loop } from "../core/loop";
import { closeCodes, type Welcome } from "../runtimes/connected/protocol";
import { beatMs } from "../runtimes/connected/transport";
import type { ConnectorSocket } from "./connector-socket";

/** How much longer a connector has to come back when it was a replica that left. */
const restartSeconds = 60;

export class Roster {
  /** With each, what takes it from the scheduler. */
  private readonly sockets = new Map<ConnectorSocket, () => void>();
  /** Those whose status the record lacks. */
  private readonly changed = new Set<ConnectorSocket>();
  private readonly pending = new Set<Promise<unknown>>();
  /** A lease from the moment that its socket broke, which may be up to a beat after it was last renewed. */
  private readonly graceSeconds: number;
  private readonly beating: Loop;
  private readonly loops: Loop[];
  private hasBeenListening = false;
  isDraining = false;

  constructor(private readonly deps: CallerDeps) {
    const { config, db, log, runtimes } = deps;
    const lease = config.BERTH_LEASE_SECONDS;
    this.graceSeconds = lease + beatMs(lease) / 1000;
    this.beating = startLoop({ name: "connectors", everyMs: beatMs(lease), log }, () => this.beat());
    const profiles = startLoop({ name: "profiles", everyMs: 10_000, waitFirst: true, log }, () =>
      runtimes.connectors.loadProfiles(db),
    );
    this.loops = [this.beating, profiles];
    // Only a replica that connectors can reach may say that one has stayed away.
    if (config.BERTH_ROLE !== "worker")
      this.loops.push(startLoop({ name: "sweep-connectors", everyMs: lease * 250, log }, () => this.sweep()));

    runtimes.connectors.on("revoked", (tokenId) => this.cutOff(tokenId));
    runtimes.connectors.on("abandoned", (agentId, remoteTask) => this.abandon(agentId, remoteTask));
    deps.listen(connectorChannel, (payload) => {
      const notice: ConnectorNotice = JSON.parse(payload);
      if (notice.type === "abandoned") this.abandon(notice.agentId, notice.remoteTask);
      else if (notice.type === "revoked") this.cutOff(notice.tokenId);
      else [this.beating, profiles].forEach((loop) => loop.wake());
    });
  }

  /** It gets work once the record names it, since only then can its turns be found again. */
  async add(socket: ConnectorSocket, welcome: Welcome): Promise<void> {
    const { db, tasks, runtimes, log } = this.deps;
    await recordConnector(db, socket.presence, socket.code.profile, this.graceSeconds);
    await runtimes.connectors.loadProfiles(db);
    if (this.isDraining || !socket.isOpen) return this.drop(socket, "Try again.");

    for (const other of this.sockets.keys())
      if (other.connectorId === socket.connectorId) this.drop(other, "The connector has a newer socket.");
    this.sockets.set(socket, tasks.connect(socket));
    socket.send(welcome);
    const { id: connectorId, agentId, host, codeVersion } = socket.presence;
    log.info({ connectorId, agentId, host, codeVersion }, "A connector has connected");
    await socket.takeOver(tasks);
  }

  noteChange(socket: ConnectorSocket): void {
    this.changed.add(socket);
    this.beating.wake();
  }

  /** The connector may come back, here or elsewhere, and finds its turns. */
  drop(socket: ConnectorSocket, reason: string, seconds = this.graceSeconds): void {
    socket.close(closeCodes.again, reason, "letGo");
    if (this.remove(socket)) this.finish(renewConnectors(this.deps.db, [socket.presence], seconds));
  }

  /** The connector will not come back, so the turns that it still has are lost. */
  dismiss(socket: ConnectorSocket, code: number, reason: string): void {
    socket.close(code, reason, "giveUp");
    if (this.remove(socket)) this.finish(forgetConnector(this.deps.db, socket.presence));
  }

  /** Sends every connector to another replica, or to this one's successor. */
  async drain(): Promise<void> {
    this.isDraining = true;
    const seconds = this.graceSeconds + this.deps.config.BERTH_DRAIN_SECONDS + restartSeconds;
    for (const socket of this.sockets.keys()) this.drop(socket, "This replica is stopping.", seconds);
    await Promise.all([...this.loops.map((loop) => loop.stop()), ...this.pending]);
  }

  private remove(socket: ConnectorSocket): boolean {
    this.sockets.get(socket)?.();
    this.changed.delete(socket);
    if (!this.sockets.delete(socket)) return false;
    this.deps.log.info(
      { connectorId: socket.connectorId, agentId: socket.agentId },
      "A connector has disconnected",
    );
    return true;
  }

  /** If the write fails, the row expires by itself. */
  private finish(write: Promise<unknown>): void {
    const done: Promise<unknown> = write.catch(() => {}).finally(() => this.pending.delete(done));
    this.pending.add(done);
  }

  private cutOff(tokenId: string): void {
    for (const socket of this.sockets.keys())
      if (socket.token.id === tokenId)
        this.dismiss(socket, closeCodes.refused, "The token has been revoked.");
  }

  private abandon(agentId: string, remoteTask: Json): void {
    for (const socket of this.sockets.keys())
      if (socket.agentId === agentId && socket.code.kind === "server")
        socket.send({ type: "abandoned", remoteTask });
  }

  private async beat(): Promise<void> {
    const { db, tasks, runtimes } = this.deps;
    const sockets = [...this.sockets.keys()];
    if (sockets.length === 0) return;
    const presences = sockets.map(({ presence }) => presence);
    const renewed = await renewConnectors(db, presences, this.graceSeconds);
    for (const socket of sockets) {
      // Its token or its agent is gone, or it has moved. Dialling again tells it which.
      if (!renewed.has(socket.id)) this.drop(socket, "This socket is no longer the connector's.");
      else if (socket.isAwaitingTurns) await socket.takeOver(tasks);
      if (!this.changed.delete(socket)) continue;
      await updateConnector(db, socket.presence, socket.code.profile);
      await runtimes.connectors.loadProfiles(db);
    }
  }

  private async sweep(): Promise<void> {
    const { db, tasks } = this.deps;
    // After a start or an outage, nobody has had the chance to connect or to be renewed.
    const sweep = this.hasBeenListening ? expireConnectors(db) : reprieveConnectors(db, this.graceSeconds);
    this.hasBeenListening = false;
    await sweep;
    this.hasBeenListening = true;
    // Another replica may have claimed for a socket that it did not yet know to be dead.
    for (const socket of this.sockets.keys()) await socket.takeOver(tasks);
  }
}
