/** The connectors whose sockets this replica holds. Their agents' turns run here, each in one of a connector's seats. */
import type { Holder } from "../events";
import type { Task } from "../task";

/** A connector, for as long as one socket lasts. */
export interface Connection {
  readonly id: string;
  readonly connectorId: string;
  readonly agentId: string;
  /** How many turns it takes at once. None once it is leaving or closed. */
  readonly seats: number;
  /** Hears of a turn before its first step. What it returns is called when the turn is over. */
  seat(turn: SeatedTurn): () => void;
}

/** What a connection can do with one of its turns. */
export interface SeatedTurn {
  /** Its run is under way in the connector. */
  readonly isTakenOver: boolean;
  /** As last committed. */
  task(): Task;
  /** Says which of the run's messages the next output comes from. */
  moveTo(position: number): void;
  /** At its next boundary the turn goes back to the queue. */
  handOver(): void;
  /** The run goes on in its connector, and the replica that gets its next socket takes the turn over. */
  letGo(): void;
  /** The run is lost, and recovery decides. */
  giveUp(): void;
}

export class Seats {
  /** By agent: how many seats are taken at each connection. The one that was given a turn last comes last. */
  private readonly taken = new Map<string, Map<Connection, number>>();
  /** Agents whose tasks wait for a seat, so that a new one may not pass them. */
  wanted = new Set<string>();

  add(connection: Connection): void {
    const { agentId } = connection;
    this.taken.set(agentId, (this.taken.get(agentId) ?? new Map()).set(connection, 0));
  }

  remove(connection: Connection): void {
    const ofAgent = this.taken.get(connection.agentId);
    if (ofAgent?.delete(connection) && ofAgent.size === 0) this.taken.delete(connection.agentId);
  }

  hasConnection = (agentId: string) => this.taken.has(agentId);

  /** The agent's least busy connection, if that has a seat free. */
  findFree(agentId: string): Connection | undefined {
    let best: { connection?: Connection; load: number } = { load: 1 };
    for (const [connection, taken] of this.taken.get(agentId) ?? []) {
      const load = taken / connection.seats;
      if (load < best.load) best = { connection, load };
    }
    return best.connection;
  }

  take(connection: Connection): void {
    const ofAgent = this.taken.get(connection.agentId);
    const taken = ofAgent?.get(connection);
    if (taken === undefined) return;
    ofAgent?.delete(connection);
    ofAgent?.set(connection, taken + 1);
  }

  release(connection: Connection): void {
    const ofAgent = this.taken.get(connection.agentId);
    const taken = ofAgent?.get(connection);
    if (taken !== undefined) ofAgent?.set(connection, taken - 1);
  }
}

/** What a `claimed` event says of the connection that the turn is for. */
export const holderOf = (connection: Connection | undefined): Holder | undefined =>
  connection && { connectorId: connection.connectorId, connectionId: connection.id };
