/** A run lives in its connector, so its turn follows the connector from one socket to the next. */
import type { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { findConnectorsTurns, restartLease } from "../sql/leases";
import { isCallingModel, type Task } from "../task";
import { finishTurn } from "../transitions";
import { forEachTask } from "../upkeep/each-task";
import { recover } from "../upkeep/recover";
import { RelayedOutput } from "./relayed-output";
import { holderOf, type Connection, type SeatedTurn } from "./seats";
import { HandOver } from "./turn";
import type { Writer } from "./writer";

/** All else of a run can be had from its connector again. A turn that has its outcome is as good as over. */
const canBeTakenOver = (task: Task) =>
  !isCallingModel(task) && (task.outcome?.type ?? "continue") === "continue";

export const seatedTurn = (
  deps: EngineDeps,
  claim: TaskChange,
  writer: Writer,
  drain: AbortController,
): SeatedTurn => ({
  isTakenOver: !!claim.before.claim,
  task: () => writer.task,
  moveTo(position) {
    if (writer.output instanceof RelayedOutput) writer.output.moveTo(position, writer.task.run.position);
  },
  handOver: () => drain.abort(new HandOver()),
  letGo: () => writer.letGoWhen(canBeTakenOver),
  giveUp() {
    writer.lose();
    // If this fails, the lease runs out, and upkeep does the same.
    recover(deps, writer.lease).catch(() => {});
  },
});

/** Takes over the turns that the connector has from earlier sockets. Gives the ids of those that are left for later. */
export async function takeOverTurns(deps: EngineDeps, connection: Connection): Promise<string[]> {
  const { db, store, scheduler, replica } = deps;
  const left: string[] = [];

  await forEachTask(deps, await findConnectorsTurns(db, connection), async ({ id, claimSeq, isLapsed }) => {
    let isCalling = false;
    const change = await store.edit({ id }, async (change, tx) => {
      if (change.task.claim?.seq !== claimSeq) return;
      isCalling = isCallingModel(change.task);
      if (isCalling) return;
      finishTurn(change);
      if (!change.task.claim) return;
      change.add({ type: "claimed", version: change.task.version, holder: holderOf(connection) });
      await restartLease(tx, id, replica.leaseSeconds);
    });
    // A model call lives on the replica that makes it, which lets the turn go once the answer is stored, or has died.
    if (isCalling) return isLapsed ? recover(deps, { id, claimSeq }) : left.push(id);
    if (!change?.events.length) return;
    if (change.task.claim) scheduler.takeOver(change, connection);
    else await afterEnd(deps, change);
  });
  // The connection has no seats to give until it knows how many are taken.
  scheduler.wake();
  return left;
}
