/** One message to a task and the reply to it. A task that asks a question has several. */
import type { Artifact, Part } from "@/lib/content";
import { textOf } from "@/lib/content";
import { needsCaller } from "@/lib/task-state";
import { withContent, type Reader } from "../../callers/operations/with-content";
import { cutOffNotice } from "../../runtimes/model/conclude";
import type { Engine } from "../../tasks/engine";
import { fold } from "../../tasks/fold";
import { taskNotFound } from "../../tasks/refusals";
import { blankTask, type Task } from "../../tasks/task";
import { artifactsOf, berthMetadataOf, receiptOf } from "../../tasks/view";
import type { Ending } from "../completion";
import { OpenAiError, outOfMoney } from "../errors";
import { toMarkdown } from "./markdown";

export interface Exchange {
  /** The task as it took the message. */
  start: Task;
  /** As far as it is known to have come, and no further than its reply. */
  now: Task;
}

/** For a message that the task took earlier. It may have replied since, and even gone on. */
export async function findExchange(tasks: Engine, task: Task, messageId?: string): Promise<Exchange> {
  let now = blankTask(task.origin);
  if (task.received === 1) return { start: now, now: task };

  let start = now;
  let isFound = false;
  while (now.seq < task.seq) {
    const events = await tasks.readLog(task.origin.id, now.seq, task.seq - now.seq);
    if (events.length === 0) throw taskNotFound();
    for (const logged of events) {
      const { event } = logged;
      now = fold(now, [logged]);
      if (isFound && event.type === "status" && needsCaller(event.state)) return { start, now };
      if (event.type !== "message" || isFound) continue;
      isFound = messageId ? event.message.messageId === messageId : now.received === task.received;
      start = now;
    }
  }
  return { start, now };
}

/** Those that the task has made or changed since it took the message. */
export function artifactsIn({ start, now }: Exchange): Artifact[] {
  const before = new Set(artifactsOf(start).map((artifact) => JSON.stringify(artifact)));
  return artifactsOf(now).filter((artifact) => before.size === 0 || !before.has(JSON.stringify(artifact)));
}

const isCutOff = ({ status }: Task) =>
  status.state === "completed" && textOf(status.message?.parts ?? []).startsWith(cutOffNotice);

export async function render(tasks: Engine, reader: Reader, artifacts: { parts: Part[] }[]): Promise<string> {
  return toMarkdown((await withContent(tasks, reader, artifacts)).flatMap(({ parts }) => parts));
}

function errorOf({ origin, status, stop }: Task, said: string): OpenAiError {
  const message = `${said || `The task was ${status.state}.`} (task ${origin.id})`;
  if (stop?.reason === "unpaid") return outOfMoney(message);
  const httpStatus = status.state === "rejected" ? 400 : status.state === "canceled" ? 409 : 502;
  return new OpenAiError(httpStatus, `task_${status.state}`, message);
}

/** The whole reply, with the agent's question or closing words last. Throws for a task that gave none. */
export async function replyIn(tasks: Engine, reader: Reader, exchange: Exchange): Promise<string> {
  const { now } = exchange;
  const { state, message } = now.status;
  const said = message && !isCutOff(now) ? [message] : [];
  if (state !== "completed" && state !== "input-required")
    throw errorOf(now, await render(tasks, reader, said));

  const artifacts = artifactsIn(exchange);
  // Many remote agents say their answer once more as they finish.
  const isRepeat = JSON.stringify(artifacts.at(-1)?.parts) === JSON.stringify(message?.parts);
  return render(tasks, reader, isRepeat ? artifacts : [...artifacts, ...said]);
}

/** `usage` is this exchange's, since clients add it up. The receipt is the whole task's, as everywhere. */
export function endingOf({ start, now }: Exchange): Ending {
  const [before, after] = [receiptOf(start), receiptOf(now)];
  const used = (count: "inputTokens" | "outputTokens" | "cacheReadTokens" | "reasoningTokens") =>
    (after[count] ?? 0) - (before[count] ?? 0);
  const { id: taskId, contextId } = now.origin;
  return {
    finishReason: isCutOff(now) ? "length" : "stop",
    usage: {
      inputTokens: used("inputTokens"),
      outputTokens: used("outputTokens"),
      cacheReadTokens: used("cacheReadTokens"),
      reasoningTokens: used("reasoningTokens"),
    },
    berth: { taskId, contextId, state: now.status.state, ...berthMetadataOf(now) },
  };
}
