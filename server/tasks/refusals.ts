/** What callers are told when a task cannot go on. */
import { formatMicroUsd } from "@/lib/money";
import { describeRenewal } from "../billing/balances";
import { BerthError } from "../core/errors";
import type { Shortfall } from "./events";
import type { Stop } from "./transitions";

/** Names no id, so that another key's task and one that never existed look the same. */
export const taskNotFound = () => new BerthError("task-not-found", "Task not found");

export class AgentPaused extends BerthError {
  constructor() {
    super("unsupported-operation", "The agent is paused, and takes no new tasks until its owner resumes it.");
  }
}

export function describeShortfall({ limit, needed, owner = "key", renewsAt }: Shortfall): string {
  const sum = `the ${formatMicroUsd(needed)} that this task needs in all to go on`;
  if (limit === "cap") return `The task's cost cap (maxCostMicroUsd) does not cover ${sum}.`;
  if (renewsAt)
    return `The ${owner}'s monthly budget does not cover ${sum}. It renews ${describeRenewal(renewsAt)}.`;
  return owner === "key"
    ? `The key's budget does not cover ${sum}. Its owner can raise the budget.`
    : `The customer's lifetime budget does not cover ${sum}. The agent's owner can raise it.`;
}

/** Follows the shortfall in the status of a task that could not go on after a pause. */
export const pausedAgain = "The task is paused again. Once that is covered, send it a new message.";

export const unpaid = (shortfall: Shortfall): Stop => ({
  reason: "unpaid",
  text: describeShortfall(shortfall),
  shortfall,
});

export const fault = (cause: string): Stop => ({
  reason: "fault",
  text: "The agent failed while working on this task. Nothing is charged for this turn.",
  cause,
});
