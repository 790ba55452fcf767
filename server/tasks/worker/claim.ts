/** One round of claims: the free slots are dealt out among the queues, and each queue's first tasks are taken. */
import { findVersion } from "../../agents/versions";
import type { Db, Tx } from "../../core/database";
import type { Tenant } from "../../core/fair-share";
import { claimTasks, type ClaimedRow } from "../sql/claim-tasks";
import type { Replica } from "../sql/notices";
import { countRunning, findQueues, lockAgents, type Queue } from "../sql/queues";
import { holderOf, type Connection, type Seats } from "./seats";
import type { Slots } from "./slots";

/** What a replica has to give. */
interface Places {
  slots: Slots;
  seats: Seats;
  isWeb: boolean;
}

export interface Round {
  /** Each holds a slot, and a seat at its connection. */
  claimed: { row: ClaimedRow; connection?: Connection }[];
  /** Tasks may be left that wait for a slot of this replica. */
  behind: boolean;
  /** The workspaces in which a task may be waiting for one of its agent's turns to end. */
  limited: Set<string>;
}

type Candidate = Queue & { isConnected: boolean; limit?: number | null };
type Dealt = { queue: Queue; connection?: Connection };

/** The queues that this replica could serve, with what their agents ask of it. */
async function findCandidates(db: Db, { seats, isWeb }: Places): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const queue of await findQueues(db)) {
    const spec = (await findVersion(db, queue.agentId, queue.version))?.spec;
    const isConnected = spec?.runtime.kind === "connected";
    // All of an agent's turns share one limit, so a draft's own would hold up the live callers.
    const live = (await findVersion(db, queue.agentId, queue.liveVersion))?.spec;
    if (isConnected ? seats.hasConnection(queue.agentId) : !isWeb)
      candidates.push({ ...queue, isConnected, limit: live?.maxConcurrentTurns });
  }
  return candidates;
}

/** How many more turns each agent may start. The count holds until the transaction ends. */
async function findRoom(tx: Tx, limits: Map<string, number>): Promise<Map<string, number>> {
  const running = await countRunning(tx, await lockAgents(tx, [...limits.keys()]));
  return new Map([...limits].map(([id, limit]) => [id, limit - (running.get(id) ?? limit)]));
}

const hasRoom = ({ seats }: Places, room: Map<string, number>, { agentId, isConnected }: Candidate) =>
  (room.get(agentId) ?? Infinity) > 0 && (!isConnected || !!seats.findFree(agentId));

function count(
  { slots, seats }: Places,
  change: "take" | "release",
  tenant: Tenant,
  connection?: Connection,
) {
  slots[change](tenant);
  if (connection) seats[change](connection);
}

/** One slot at a time, each to the queue whose turn it is. Some are left for what arrives during the claim. */
function deal(places: Places, queues: Candidate[], room: Map<string, number>): Dealt[] {
  const { slots, seats } = places;
  const dealt: Dealt[] = [];
  const isBefore = (one: Queue, other: Queue) =>
    (slots.compare(one, other) || one.dueAt.getTime() - other.dueAt.getTime()) < 0;

  while (dealt.length < slots.limit / 4) {
    const ready = queues.filter((queue) => hasRoom(places, room, queue) && slots.mayTake(queue));
    if (ready.length === 0) break;
    const queue = ready.reduce((best, each) => (isBefore(each, best) ? each : best));
    const connection = queue.isConnected ? seats.findFree(queue.agentId) : undefined;
    count(places, "take", queue, connection);
    dealt.push({ queue, connection });
    const left = room.get(queue.agentId);
    if (left !== undefined) room.set(queue.agentId, left - 1);
  }
  return dealt;
}

const wantedOf = (dealt: Dealt[]) =>
  [...new Set(dealt.map(({ queue }) => queue))].map((queue) => {
    const own = dealt.filter((each) => each.queue === queue);
    return {
      ...queue,
      count: own.length,
      holders: own.flatMap(({ connection }) => holderOf(connection) ?? []),
    };
  });

export async function claimRound(db: Db, replica: Replica, places: Places): Promise<Round> {
  const queues = await findCandidates(db, places);
  const limits = new Map(queues.flatMap(({ agentId, limit }) => (limit ? [[agentId, limit]] : [])));
  const limited = new Set(queues.flatMap(({ workspaceId, limit }) => (limit ? workspaceId : [])));
  places.seats.wanted = new Set(queues.flatMap(({ agentId, isConnected }) => (isConnected ? agentId : [])));
  let behind = false;
  let dealt: Dealt[] = [];

  async function claim(tx: Tx, room: Map<string, number>): Promise<ClaimedRow[]> {
    behind = queues.some((queue) => hasRoom(places, room, queue));
    dealt = deal(places, queues, room);
    return dealt.length > 0 ? claimTasks(tx, replica, wantedOf(dealt)) : [];
  }

  try {
    const rows = await (limits.size > 0
      ? db.$transaction(async (tx) => claim(tx, await findRoom(tx, limits)))
      : claim(db, limits));
    const claimed = rows.map((row) => {
      const { connection } = dealt.find((each) => each.connection?.id === row.holder?.connectionId) ?? {};
      count(places, "take", row, connection);
      return { row, connection };
    });
    return { claimed, behind, limited };
  } finally {
    for (const { queue, connection } of dealt) count(places, "release", queue, connection);
  }
}
