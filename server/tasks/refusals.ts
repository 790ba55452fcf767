/** What callers are told when a task cannot go on. */
import { formatMicroUsd } from "@/lib/money";
import { BerthError } from "../core/errors";
import type { Stop } from "./transitions";

/** Names no id, so that another key's task and one that never existed look the same. */
export const taskNotFound = () => new BerthError("task-not-found", "Task not found");

export const overBudget = (needed: number): Stop => ({
  reason: "unpaid",
  text: `The key's budget does not cover the ${formatMicroUsd(needed)} that this task needs next. Its owner can raise the budget.`,
});

export const overCap = (needed: number): Stop => ({
  reason: "unpaid",
  text: `The task's cost cap (maxCostMicroUsd) does not cover the ${formatMicroUsd(needed)} that it needs next.`,
});

export const fault = (cause: string): Stop => ({
  reason: "fault",
  text: "The agent failed while working on this task. Nothing is charged for this turn.",
  cause,
});
