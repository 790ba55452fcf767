import type { Recovery } from "@/lib/contracts/usage";

export const decisions: Record<Recovery["decision"], string> = {
  finished:
    "The ledger showed that the work was done, so the turn was finished. Its result may be incomplete.",
  failed: "The ledger showed no finished step, so the task was failed and the turn refunded.",
  requeued: "The turn was lost. A message that it had not read gets a turn of its own.",
  reattached: "The work lives on another server, so Berth attached to it again.",
};
