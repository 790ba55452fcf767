/**
 * Before 2026-07-28, a cancel and the answer to a question are requests of their own, which may reach any replica.
 * That replica acts on the task, and the one that holds the call sees it in the task's log.
 */
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isJSONRPCResultResponse, type RequestId } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Task } from "../tasks/task";
import { cancelIfOpen, type Exchange } from "./exchange";
import { readTicket, takeAnswer } from "./questions";

/** Unique, since a client may not use an id twice in a session. Undefined outside one. */
export const requestKeyOf = ({ call, client }: Exchange, id: RequestId) =>
  client.sessionId && hash("sha256", JSON.stringify([call.caller.keyId, client.sessionId, id]), "base64url");

export async function noteTaskOf(exchange: Exchange, requestId: RequestId, { origin }: Task): Promise<void> {
  const [id, taskId] = [requestKeyOf(exchange, requestId), origin.id];
  if (id)
    await exchange.deps.db.mcpRequest.upsert({ where: { id }, create: { id, taskId }, update: { taskId } });
}

export async function findTaskOf(exchange: Exchange, requestId: RequestId): Promise<string | undefined> {
  const id = requestKeyOf(exchange, requestId);
  return id && (await exchange.deps.db.mcpRequest.findUnique({ where: { id } }))?.taskId;
}

const cancellation = z.object({
  method: z.literal("notifications/cancelled"),
  params: z.object({ requestId: z.union([z.string(), z.number()]) }),
});

/** A cancel can overtake its call, so an unknown request is looked for again after these times. */
const lookAgainMs = [0, 100, 300, 600, 1000];

async function cancelRequest(exchange: Exchange, requestId: RequestId): Promise<void> {
  for (const ms of lookAgainMs) {
    await sleep(ms);
    const taskId = await findTaskOf(exchange, requestId);
    if (taskId) return void (await cancelIfOpen(exchange, taskId));
  }
}

export async function actOn(exchange: Exchange, messages: unknown[]): Promise<void> {
  const act = async (message: unknown) => {
    const { data: cancel } = cancellation.safeParse(message);
    if (cancel) return cancelRequest(exchange, cancel.params.requestId);
    if (!isJSONRPCResultResponse(message)) return;
    const { id, taskId } = readTicket(String(message.id));
    await takeAnswer(exchange, taskId, { [id]: message.result });
  };
  await Promise.all(messages.map(act));
}
