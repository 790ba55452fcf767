import type { Recovery } from "@/lib/contracts/usage";

const decisions: Record<Recovery["decision"], string> = {
  finished:
    "The ledger showed that the work was done, so the turn was finished. Its result may be incomplete.",
  failed: "The ledger showed no finished step, so the task was failed and the turn refunded.",
  requeued: "The turn was lost. A message that it had not read gets a turn of its own.",
  reattached: "The work lives on another server, so Berth attached to it again.",
  resumed:
    "The turn goes on from its last paid step. The step that was interrupted is void, and costs nothing.",
};

const outOfAttempts = "That was the last attempt: the task was failed and the turn refunded.";

export const describeRecovery = ({ decision, attempt }: Pick<Recovery, "decision" | "attempt">) =>
  decision === "failed" && attempt > 1 ? outOfAttempts : decisions[decision];
