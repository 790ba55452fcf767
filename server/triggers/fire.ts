/** Every firing ends here: as a send with the trigger's key, which commits together with the record of its run. */
import type { Part } from "@/lib/content";
import type { SkipReason } from "@/lib/contracts/triggers";
import type { Call } from "../callers/call";
import type { Callers } from "../callers/callers";
import { InFlight } from "../callers/in-flight";
import type { Tx } from "../core/database";
import { BerthError, type ErrorCode } from "../core/errors";
import { resultDialect } from "../push/webhook";
import { AgentPaused } from "../tasks/refusals";
import { recordStart, type Run } from "./runs";
import type { StoredTrigger } from "./trigger";

/** A refusal that knows how its run is recorded. */
export class Skip extends BerthError {
  constructor(
    readonly reason: SkipReason,
    code: ErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

const reasonsByCode: Partial<Record<ErrorCode, SkipReason>> = {
  invalid: "unreadable",
  "too-large": "too-large",
  "unsupported-content": "not-taken",
};

/** Undefined for what may pass by itself, such as a rate limit or an outage. */
export function skipReasonOf(error: unknown): SkipReason | undefined {
  if (error instanceof Skip) return error.reason;
  return error instanceof BerthError ? reasonsByCode[error.code] : undefined;
}

/** Counts as one of the key's requests. */
export async function callOf({ auth }: Callers, trigger: StoredTrigger, request?: Request): Promise<Call> {
  const caller = await auth.renew({ keyId: trigger.keyId, grant: {} }).catch((error: unknown) => {
    if (!(error instanceof BerthError) || error.code !== "unauthenticated") throw error;
    throw new Skip("key-ended", error.code, "The trigger's key is revoked or has expired.");
  });
  return {
    via: trigger.definition.kind,
    caller,
    headers: request?.headers ?? new Headers(),
    replyHeaders: {},
    inFlight: new InFlight(),
    // Nothing waits for the task, so there is nothing to break off.
    signal: new AbortController().signal,
  };
}

interface Firing {
  run: Run;
  parts: Part[];
  /** The sender's name for this event. */
  eventId?: string;
  /** Runs in the task's transaction, and undoes it by throwing. */
  alongside?: (tx: Tx) => Promise<unknown>;
}

export async function fire(
  { operations, push }: Callers,
  call: Call,
  trigger: StoredTrigger,
  firing: Firing,
) {
  const { run, parts, eventId, alongside } = firing;
  const { resultUrl: url } = trigger.definition;
  const postResult = url
    ? await push.prepare({ url }, resultDialect, "result").catch((error: Error) => {
        throw new Skip("result-url", "conflict", error.message);
      })
    : undefined;
  const about = { id: trigger.id, ...(run.scheduledFor && { scheduledFor: run.scheduledFor.toISOString() }) };
  try {
    return await operations.submit(call, {
      message: { messageId: run.id, role: "ROLE_USER", parts, metadata: { berth: { trigger: about } } },
      // Triggers may share a key, and each of them hears an event once.
      idempotencyKey: eventId && `${trigger.id} ${eventId}`,
      async extraWrite(tx, task) {
        await alongside?.(tx);
        await recordStart(tx, run, task.origin.id);
        await postResult?.(tx, task);
      },
    });
  } catch (error) {
    throw error instanceof AgentPaused ? new Skip("agent-paused", "conflict", error.message) : error;
  }
}
