import { findTurnEntries } from "../../billing/ledger";
import type { Tx } from "../../core/database";
import type { Draft } from "../draft";
import type { RecoveryDecision } from "../events";
import type { Parts } from "../parts";
import { fault } from "../refusals";
import { settle } from "../settle";
import { findLapsedLeases } from "../sql/leases";
import type { Task } from "../task";
import { finishTurn, setStatus, stop, writeOffTurn } from "../transitions";

const batchSize = 50;

function decide(task: Task, ledger: { outcome: string | null }[]): RecoveryDecision {
  if (ledger.some(({ outcome }) => outcome !== "continue")) return "finished";
  if (task.reattachable) return "reattached";
  return task.inbox.length > 0 ? "requeued" : "failed";
}

/** No decision runs a step again that may have called a model. */
function carryOut(draft: Draft, decision: RecoveryDecision): void {
  draft.add({ type: "recovered", decision });
  if (decision === "finished") return finishTurn(draft);
  if (decision === "failed")
    return stop(draft, fault("The worker stopped in the middle of the turn, and its lease ran out."));
  if (decision === "requeued") writeOffTurn(draft);
  setStatus(draft, "submitted");
}

async function reconcile(draft: Draft, tx: Tx): Promise<void> {
  const { origin, turn } = draft.task;
  const found = await findTurnEntries(tx, origin.id, turn);
  const decision = decide(draft.task, found);
  carryOut(draft, decision);

  const refunded =
    draft.task.account.entries.find((entry) => entry.turn === turn && entry.kind === "refund")?.amount ?? 0;
  const { workspaceId, agentId, id: taskId } = origin;
  await tx.recovery.create({
    data: {
      workspaceId,
      agentId,
      taskId,
      turn,
      found: JSON.stringify(found),
      decision,
      refunded: Math.abs(refunded),
    },
  });
}

/** Settles the turns whose workers are gone, by what the ledger says of them. True if there may be more. */
export async function recoverLostTurns(parts: Parts): Promise<boolean> {
  const lapsed = await findLapsedLeases(parts.db, batchSize);
  for (const { id, turn } of lapsed) {
    const draft = await parts.store.edit({ id }, async (draft, tx) => {
      // Another replica may have been here first.
      if (draft.task.status.state === "working" && draft.task.turn === turn) await reconcile(draft, tx);
    });
    if (!draft?.events.length) continue;
    parts.log.warn(
      { taskId: id, turn, decision: draft.task.recovery },
      "Recovered a turn whose worker was lost",
    );
    await settle(parts, draft);
  }
  return lapsed.length === batchSize;
}
