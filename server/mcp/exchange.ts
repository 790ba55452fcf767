import { randomUUID } from "node:crypto";
import { CLIENT_CAPABILITIES_META_KEY, isInitializeRequest } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Call } from "../callers/call";
import type { Callers } from "../callers/callers";
import { BerthError } from "../core/errors";

/** What is known of a client. All of it comes with each request, so any replica can serve any. */
export interface Client {
  /** It speaks 2026-07-28, which has no sessions and no requests from a server. */
  isModern: boolean;
  /** Revisions are dates, and so compare as text. */
  revision: string;
  /** Only an older client has one. */
  sessionId?: string;
  /** It can show its user a question, by elicitation. */
  hasForms: boolean;
}

/** One HTTP request. */
export interface Exchange {
  deps: Callers;
  call: Call;
  client: Client;
  /** The task of a call whose stream broke, and which its client has come back for. */
  resumes?: string;
}

export const sessionHeader = "mcp-session-id";

/** An empty object means forms, from before there was another mode. */
const withForms = z.object({
  elicitation: z.union([z.strictObject({}), z.object({ form: z.object({}) })]),
});
const declaresForms = z.object({
  params: z.object({ _meta: z.object({ [CLIENT_CAPABILITIES_META_KEY]: withForms }) }),
});

const formsMark = ".forms";

/**
 * An older client says what it can do only once, so that is written into the id that it sends from then on. The
 * id grants nothing. It only keeps the request ids of those who share a key apart.
 */
export function newSessionId(body: unknown): string | undefined {
  if (!isInitializeRequest(body)) return undefined;
  return randomUUID() + (withForms.safeParse(body.params.capabilities).success ? formsMark : "");
}

export function clientOf(headers: Headers, body: unknown, isModern: boolean): Client {
  const revision = headers.get("mcp-protocol-version") ?? "2025-03-26";
  if (isModern) return { isModern, revision, hasForms: declaresForms.safeParse(body).success };
  const sessionId = headers.get(sessionHeader) || undefined;
  return { isModern, revision, sessionId, hasForms: !!sessionId?.endsWith(formsMark) };
}

export const findTask = ({ deps, call }: Exchange, id: string) =>
  deps.tasks.get({ keyId: call.caller.keyId }, id);

/** In MCP a cancel that comes too late is no error. */
export const cancelIfOpen = (exchange: Exchange, id: string) =>
  exchange.deps.tasks.cancel({ keyId: exchange.call.caller.keyId }, id).catch((error: unknown) => {
    if (error instanceof BerthError && error.code === "task-not-cancelable") return findTask(exchange, id);
    throw error;
  });
