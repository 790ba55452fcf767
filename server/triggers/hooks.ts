/** Serves /api/hooks/{token}. A 202 is sent only once the task is committed. */
import { textOf } from "@/lib/content";
import type { WebhookDefinition } from "@/lib/contracts/triggers";
import type { Call } from "../callers/call";
import type { Callers } from "../callers/callers";
import { readBytes } from "../callers/http/body";
import { jsonResponse, requireVerb } from "../callers/http/http";
import { refusalOf } from "../callers/http/refusal";
import { maxIdLength } from "../callers/operations/requests";
import type { Db } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { hashToken } from "../core/secrets";
import type { Task } from "../tasks/task";
import { callOf, fire, Skip, skipReasonOf } from "./fire";
import { readEvent } from "./read-event";
import { newRun, recordSkip, type Run } from "./runs";
import { verifySignature } from "./signatures";
import { fromRow, type StoredTrigger } from "./trigger";

type Hook = StoredTrigger<WebhookDefinition>;

/** Where senders name an event. Those that a signature covers come first. */
const eventIdHeaders = ["webhook-id", "svix-id", "x-github-delivery", "idempotency-key"];

function eventIdOf(headers: Headers): string | undefined {
  for (const name of eventIdHeaders) {
    const id = headers.get(name);
    if (id && id.length > maxIdLength) throw invalid(name, `Must be at most ${maxIdLength} characters`);
    if (id) return id;
  }
  return undefined;
}

async function findHook(db: Db, url: string): Promise<Hook> {
  const [, token = ""] = /\/hooks\/([^/]+)\/?$/.exec(new URL(url).pathname) ?? [];
  const row = await db.trigger.findUnique({ where: { tokenHash: hashToken(token) } });
  if (!row) throw new BerthError("not-found", "There is no such webhook.");
  return fromRow(row);
}

/** A task that could not be paid for is no acknowledgement: its sender should try again, as after any refusal. */
function acknowledge({ replyHeaders }: Call, { origin, status, stop }: Task): Response {
  const task = { taskId: origin.id, contextId: origin.contextId, state: status.state };
  if (stop?.reason !== "unpaid") return jsonResponse(task, 202, replyHeaders);
  const error = { code: "unpaid", message: textOf(status.message?.parts ?? []) };
  return jsonResponse({ ...task, error }, 402, replyHeaders);
}

async function receive(callers: Callers, call: Call, hook: Hook, request: Request, run: Run) {
  const { config, secrets, runtimes } = callers;
  const { enabled, signature, template } = hook.definition;
  const { headers } = request;
  if (!enabled) throw new Skip("switched-off", "conflict", "This webhook is switched off.");

  const bytes = await readBytes(request, config, (size) => call.inFlight.admit(callers, call.caller, size));
  const body = Buffer.from(new Uint8Array(bytes).buffer);
  if (signature) verifySignature(signature, secrets.open(hook.sealedSecret ?? ""), headers, body);
  // GitHub tries each new webhook out with this, which is nothing for an agent to work on.
  if (signature === "github" && headers.get("x-github-event") === "ping") return jsonResponse({}, 200);

  const { inputModes } = runtimes.profile(call.caller.agent.spec, hook.agentId);
  const parts = await readEvent(body, headers, { template, inputModes, config });
  const { task } = await fire(callers, call, hook, { run, parts, eventId: eventIdOf(headers) });
  return acknowledge(call, task);
}

async function serve(callers: Callers, request: Request): Promise<Response> {
  const hook = await findHook(callers.db, request.url);
  requireVerb(request, "POST");
  // What is refused before this is not recorded, so the key's rate limit bounds the writes too.
  const call = await callOf(callers, hook, request);
  const run = newRun(hook.id, "webhook");
  try {
    return await receive(callers, call, hook, request, run);
  } catch (error) {
    const reason = skipReasonOf(error);
    if (reason) await recordSkip(callers.db, run, reason);
    throw error;
  } finally {
    call.inFlight.release();
  }
}

export const serveHook = (callers: Callers, request: Request): Promise<Response> =>
  serve(callers, request).catch((thrown: unknown) => {
    const { error, status, headers } = refusalOf(thrown, callers.log, request.headers.get("x-request-id"));
    return jsonResponse({ error: { code: error.code, message: error.message } }, status, headers);
  });
