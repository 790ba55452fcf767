/** An older client whose stream breaks comes back, to any replica, with an event's id. So the id names the call. */
import { randomUUID } from "node:crypto";
import type { JSONRPCRequest } from "@modelcontextprotocol/server";
import { z } from "zod";
import { tryParseJson } from "@/lib/json";
import { BerthError } from "../core/errors";
import type { Exchange } from "./exchange";
import { findTaskOf } from "./session";
import { askToolName, getTool } from "./tools";

const short = z.union([z.string().max(256), z.number()]);
const _meta = z.object({ progressToken: short.optional() }).optional();

/** All that is needed to make a call again. A message is left out, since it is never sent twice. */
const resumable = z.object({
  id: short,
  params: z.union([
    z.object({ name: z.literal(getTool.name), arguments: z.object({ taskId: short }), _meta }),
    z.object({ name: z.string(), _meta }),
  ]),
});

/** Undefined if the call cannot be resumed. */
export function eventIdsFor({ call, client }: Exchange, request: JSONRPCRequest) {
  const { data } = resumable.safeParse(request);
  const waiting = [getTool.name, askToolName(call.caller)];
  if (!client.sessionId || !data || !waiting.includes(data.params.name)) return undefined;
  const named = Buffer.from(JSON.stringify(data)).toString("base64url");
  return () => `${named}.${randomUUID()}`;
}

export async function findResumed(exchange: Exchange, eventId: string) {
  const [named = ""] = eventId.split(".");
  const { data } = resumable.safeParse(tryParseJson(Buffer.from(named, "base64url").toString()));
  const resumes = data && (await findTaskOf(exchange, data.id));
  if (!resumes && data?.params.name !== getTool.name)
    throw new BerthError("invalid", "Last-Event-ID names no call of this session that can be resumed.");
  return { body: { jsonrpc: "2.0", method: "tools/call", ...data }, resumes };
}
