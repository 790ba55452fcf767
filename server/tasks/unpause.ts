import { textOf } from "@/lib/content";
import { findVersionFor } from "../agents/versions";
import { estimateTokens, holdFor } from "../billing/pricing";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { storedSize } from "../files/refs";
import { budgetShortfall, findBudgetLeft } from "./budgets";
import type { TaskChange } from "./change";
import type { Shortfall } from "./events";
import { describeShortfall } from "./refusals";
import type { Task } from "./task";
import { committedBy, roomUnderCap, setStatus } from "./transitions";

/** What a model's next prompt gains on its last: the question, the answer, and the frame around each. */
function growthOf({ status, inbox }: Task): number {
  const messages = [status.message, ...inbox];
  const said = JSON.stringify(messages.map((message) => textOf(message?.parts ?? [])));
  return estimateTokens(Buffer.byteLength(said) + storedSize(messages, ["text"])) + 64;
}

/** Goes by the task's last model call, since only the runtime knows the next. */
async function findShortfall(tx: Tx, task: Task): Promise<Shortfall | undefined> {
  const { origin, lastHold } = task;
  // A child's parent could only try again, so it hears of a rejection instead.
  if (!lastHold || origin.parentId) return undefined;
  const agent = await findVersionFor(tx, origin.keyId, origin.agentId);
  if (!agent) return undefined;

  const { runtime, priceMicroUsd, maxOutputTokens } = agent.spec;
  const inputTokens = lastHold.inputTokens + (runtime.kind === "model" ? growthOf(task) : 0);
  const { amount } = holdFor(priceMicroUsd, inputTokens, maxOutputTokens);
  const needed = committedBy(task) + amount;
  if (amount > Math.max(0, roomUnderCap(task))) return { limit: "cap", needed };
  return amount > (await findBudgetLeft(tx, origin))
    ? budgetShortfall(tx, origin, amount, needed)
    : undefined;
}

/** Queues a paused task for its next turn. Throws, and so leaves it paused, if that could not be paid for. */
export async function unpause(tx: Tx, change: TaskChange): Promise<void> {
  const shortfall = await findShortfall(tx, change.task);
  if (shortfall) throw new BerthError("forbidden", `${describeShortfall(shortfall)} The task stays paused.`);
  setStatus(change, "submitted");
}
