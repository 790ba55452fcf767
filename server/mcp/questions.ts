/** An agent's question as a form with one field, and the form's reply as the next message. */
import { inputResponse, type ElicitRequest } from "@modelcontextprotocol/server";
import type { Part } from "@/lib/content";
import type { Task } from "../tasks/task";
import { cancelIfOpen, findTask, type Exchange } from "./exchange";

export interface Question {
  taskId: string;
  /** That of its message, so the reply to one question is never taken for the answer to the next. */
  id: string;
  request: ElicitRequest;
}

/**
 * What the client sends back with its reply: the state of the call, or in older revisions the id of the form's
 * request. It needs no signature, since a key may answer any of its own tasks and can reach no other.
 */
export const ticketOf = ({ id, taskId }: Question) => `${id}/${taskId}`;

export function readTicket(ticket: string): Pick<Question, "id" | "taskId"> {
  const cut = ticket.lastIndexOf("/");
  return { id: ticket.slice(0, cut), taskId: ticket.slice(cut + 1) };
}

const asWords = ({ text, data }: Part) => text ?? (data === undefined ? undefined : JSON.stringify(data));

/** Undefined too where a form could not show all of it, such as a file. */
export function questionOf({ origin, status: { state, message } }: Task): Question | undefined {
  if (state !== "input-required" || !message) return undefined;
  const words = message.parts.map(asWords);
  if (words.includes(undefined)) return undefined;
  const requestedSchema = {
    type: "object" as const,
    properties: { answer: { type: "string" as const, title: "Answer", minLength: 1 } },
    required: ["answer"],
  };
  const params = { message: words.join("\n"), requestedSchema };
  return { taskId: origin.id, id: message.messageId, request: { method: "elicitation/create", params } };
}

/** Gives the task as it then is. Whatever is no reply to its open question is ignored, which makes a repeat free. */
export async function takeAnswer(
  exchange: Exchange,
  taskId: string,
  responses: Record<string, unknown> | undefined,
): Promise<Task> {
  const task = await findTask(exchange, taskId);
  const question = questionOf(task);
  const reply = question && inputResponse(responses, question.id);
  if (!question || reply?.kind !== "elicit") return task;
  if (reply.action !== "accept") return cancelIfOpen(exchange, taskId);

  const text = reply.content?.answer;
  if (typeof text !== "string" || !text.trim()) return task;
  const messageId = `answer-${question.id}`;
  const sent = await exchange.deps.operations.submit(exchange.call, {
    message: { messageId, role: "ROLE_USER", parts: [{ text }], taskId },
    idempotencyKey: messageId,
  });
  return sent.task;
}
