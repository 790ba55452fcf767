/**
 * Visitors share a key, and the engine knows only keys. They are kept apart here: a conversation's context id is a
 * digest of its visitor's secret, so nobody else can name it, and a task is a visitor's only if it is in that context.
 */
import { z } from "zod";
import { visitorHeader } from "@/lib/chat";
import type { Caller } from "../callers/auth/authenticator";
import type { Call } from "../callers/call";
import { addressHeader } from "../callers/http/client-address";
import { httpCall } from "../callers/http/http";
import { parse } from "../core/errors";
import { hashToken } from "../core/secrets";
import type { Engine } from "../tasks/engine";
import { taskNotFound } from "../tasks/refusals";
import type { Task } from "../tasks/task";

/** One request of a visitor, about one of their conversations. */
export interface Visit {
  call: Call;
  address: string;
  visitorId: string;
  contextId: string;
}

/** The only form in which anything that a visitor made up goes on as an id. */
export const deriveId = (...from: string[]) => `chat-${hashToken(JSON.stringify(from)).slice(0, 32)}`;

const secret = z.string().regex(/^[\w-]{32,128}$/, "Must be a secret of 32 to 128 letters and digits");

export function visitOf(request: Request, caller: Caller, conversation: string): Visit {
  const visitorId = deriveId(
    caller.keyId,
    parse(secret, request.headers.get(visitorHeader) ?? "", visitorHeader),
  );
  // The operations would take ids from these too.
  const call = { ...httpCall("chat", request, caller), headers: new Headers() };
  const address = request.headers.get(addressHeader) ?? "";
  return { call, address, visitorId, contextId: deriveId(visitorId, conversation) };
}

/** Another visitor's task and one that never existed look the same. */
export async function findTask(tasks: Engine, { call, contextId }: Visit, id: string): Promise<Task> {
  const task = await tasks.get({ keyId: call.caller.keyId }, id);
  if (task.origin.contextId !== contextId) throw taskNotFound();
  return task;
}
