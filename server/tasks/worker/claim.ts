/** One round of claims: the free slots are dealt out among the queues, and each queue's first tasks are taken. */
import { findVersion } from "../../agents/versions";
import type { Db, Tx } from "../../core/database";
import { claimTasks, type ClaimedRow } from "../sql/claim-tasks";
import type { Replica } from "../sql/notices";
import { countRunning, findQueues, lockAgents, type Queue } from "../sql/queues";
import type { Slots } from "./slots";

export interface Round {
  /** Each holds a slot. */
  claimed: ClaimedRow[];
  /** Tasks may be left that wait for a slot of this replica. */
  behind: boolean;
  /** The workspaces in which a task may be waiting for one of its agent's turns to end. */
  limited: Set<string>;
}

/** The `maxConcurrentTurns` of those of the queues' agents that have one. */
async function findLimits(db: Db, queues: Queue[]): Promise<Map<string, number>> {
  const limits = new Map<string, number>();
  for (const { agentId, version } of queues) {
    const limit = (await findVersion(db, agentId, version))?.spec.maxConcurrentTurns;
    if (limit) limits.set(agentId, limit);
  }
  return limits;
}

/** How many more turns each agent may start. The count holds until the transaction ends. */
async function findRoom(tx: Tx, limits: Map<string, number>): Promise<Map<string, number>> {
  const running = await countRunning(tx, await lockAgents(tx, [...limits.keys()]));
  return new Map([...limits].map(([id, limit]) => [id, limit - (running.get(id) ?? limit)]));
}

const hasRoom = (room: Map<string, number>, { agentId }: Queue) => (room.get(agentId) ?? Infinity) > 0;

/** One slot at a time, each to the queue whose turn it is. Some are left for what arrives during the claim. */
function deal(slots: Slots, queues: Queue[], room: Map<string, number>): Queue[] {
  const dealt: Queue[] = [];
  const isBefore = (one: Queue, other: Queue) =>
    (slots.compare(one, other) || one.dueAt.getTime() - other.dueAt.getTime()) < 0;

  while (dealt.length < slots.limit / 4) {
    const ready = queues.filter((queue) => hasRoom(room, queue) && slots.mayTake(queue));
    if (ready.length === 0) break;
    const next = ready.reduce((best, queue) => (isBefore(queue, best) ? queue : best));
    slots.take(next);
    dealt.push(next);
    const left = room.get(next.agentId);
    if (left !== undefined) room.set(next.agentId, left - 1);
  }
  return dealt;
}

export async function claimRound(db: Db, replica: Replica, slots: Slots): Promise<Round> {
  const queues = await findQueues(db);
  const limits = await findLimits(db, queues);
  const limited = new Set(queues.flatMap((queue) => (limits.has(queue.agentId) ? queue.workspaceId : [])));
  let dealt: Queue[] = [];

  async function claim(tx: Tx, room: Map<string, number>): Promise<Round> {
    const behind = queues.some((queue) => hasRoom(room, queue));
    dealt = deal(slots, queues, room);
    const wanted = [...new Set(dealt)].map((queue) => ({
      ...queue,
      count: dealt.filter((each) => each === queue).length,
    }));
    return { claimed: wanted.length > 0 ? await claimTasks(tx, replica, wanted) : [], behind, limited };
  }

  try {
    const round = await (limits.size > 0
      ? db.$transaction(async (tx) => claim(tx, await findRoom(tx, limits)))
      : claim(db, limits));
    for (const row of round.claimed) slots.take(row);
    return round;
  } finally {
    for (const queue of dealt) slots.release(queue);
  }
}
