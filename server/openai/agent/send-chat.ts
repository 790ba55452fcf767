/** Gives a message to the task whose reply it goes on from, or else to a new one. */
import { textOf, type Part } from "@/lib/content";
import type { Call } from "../../callers/call";
import type { Callers } from "../../callers/callers";
import { submit } from "../../callers/operations/send";
import { InFlight } from "../../callers/in-flight";
import { BerthError } from "../../core/errors";
import { Overtaken } from "../../tasks/history";
import { AgentPaused } from "../../tasks/refusals";
import type { Task } from "../../tasks/task";
import { historyOf } from "../../tasks/view";
import { OpenAiError, outOfMoney } from "../errors";
import { findExchange, replyIn, type Exchange } from "./exchange";
import { fromMarkdown } from "./markdown";
import type { Chat } from "./read-chat";

/** Clients trim a reply and change its line ends. */
const wordsOf = (parts: Part[]) => textOf(parts).replace(/\s+/g, " ").trim();

/** The tasks that were sent this very conversation by the same user, and last said this very reply. */
async function* tasksThatSaid({ tasks }: Callers, call: Call, reply: NonNullable<Chat["lastReply"]>) {
  const words = wordsOf(reply.parts);
  for await (const task of tasks.findReplies(call.caller.keyId, reply.digest)) {
    const lastHeard = historyOf(task).findLast(({ role }) => role === "ROLE_USER");
    const { state } = task.status;
    if (lastHeard?.messageId !== reply.digest || (state !== "input-required" && state !== "completed"))
      continue;

    const reader = { caller: call.caller, signal: call.signal, inFlight: new InFlight() };
    const text = await replyIn(tasks, reader, await findExchange(tasks, task));
    reader.inFlight.release();
    if (wordsOf(fromMarkdown({ text })) === words) yield task;
  }
}

async function sendAfter(deps: Callers, call: Call, chat: Chat, before?: Task): Promise<Exchange> {
  const { message, conversation, lastReply } = chat;
  const { id, contextId } = before?.origin ?? {};
  const taskId = before?.status.state === "input-required" ? id : undefined;
  const after = id && lastReply ? { taskId: id, digest: lastReply.digest } : undefined;
  const { task, replayed } = await submit(deps, call, {
    message: { ...message, taskId, contextId },
    conversation: { ...conversation, after },
  }).catch((error: unknown) => {
    throw inOpenAisWords(error);
  });
  call.replyHeaders["berth-task-id"] = task.origin.id;
  if (replayed) return findExchange(deps.tasks, task, message.messageId);
  return { start: task, now: task };
}

function inOpenAisWords(error: unknown): unknown {
  if (error instanceof AgentPaused) return new OpenAiError(503, "agent_paused", error.message);
  if (!(error instanceof BerthError)) return error;
  // An answer that cannot be paid for, which leaves its task paused.
  if (error.code === "forbidden") return outOfMoney(error.message);
  const [problem] = error.fields;
  if (!problem?.field.startsWith("message.parts")) return error;
  const fields = [{ ...problem, field: "messages" }];
  return new OpenAiError(400, "unsupported_content", problem.message, fields);
}

export async function sendChat(deps: Callers, call: Call, chat: Chat): Promise<Exchange> {
  for await (const task of chat.lastReply ? tasksThatSaid(deps, call, chat.lastReply) : []) {
    try {
      return await sendAfter(deps, call, chat, task);
    } catch (error) {
      const isGone = error instanceof BerthError && ["task-ended", "task-not-found"].includes(error.code);
      if (!isGone && !(error instanceof Overtaken)) throw error;
    }
  }
  return sendAfter(deps, call, chat);
}
