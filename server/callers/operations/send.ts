import { z } from "zod";
import type { Message } from "@/lib/content";
import { microUsd } from "@/lib/contracts/fields";
import { isAtRest, needsCaller } from "@/lib/task-state";
import { invalid, parse } from "../../core/errors";
import type { Engine } from "../../tasks/engine";
import type { Task } from "../../tasks/task";
import type { Call } from "../call";
import type { CallerDeps } from "../deps";
import { shuttingDown, type Wait, type Waits } from "../waits";
import { directReply } from "./direct-reply";
import { openStream, resumed, TaskStream, type EventStream } from "./event-stream";
import { maxIdLength, type SendRequest } from "./requests";
import { showTask, type ShownEvent } from "./shown";
import { withContent } from "./with-content";

const capped = z.object({
  message: z.object({ metadata: z.object({ berth: z.object({ maxCostMicroUsd: microUsd.nullish() }) }) }),
});

const maxCostOf = (message: Message) =>
  message.metadata?.berth == null
    ? undefined
    : (parse(capped, { message }).message.metadata.berth.maxCostMicroUsd ?? undefined);

function idempotencyKeyOf({ headers }: Call): string | undefined {
  const key = headers.get("idempotency-key")?.trim() || undefined;
  if (key && key.length > maxIdLength) {
    throw invalid("Idempotency-Key", `Must be at most ${maxIdLength} characters`);
  }
  return key;
}

function traceparentOf({ headers }: Call): string | undefined {
  const given = headers.get("traceparent")?.trim();
  // The standard has a malformed one ignored, not refused.
  return given && /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/.test(given) ? given : undefined;
}

const webhookFields = {
  "1.0": "configuration.taskPushNotificationConfig",
  "0.3": "configuration.pushNotificationConfig",
  "0.1": "pushNotification",
};

/** Resolves once the message is committed. */
export async function submit({ tasks, push }: CallerDeps, call: Call, request: SendRequest) {
  const { keyId, agent, identity } = call.caller;
  const { dialect = "1.0", alias, webhook, acceptedOutputModes } = request;
  const { taskId, contextId, ...message } = request.message;
  const repliesDirectly = call.via === "a2a" && agent.spec.protocol.replyWith === "message";
  const hidden = repliesDirectly && taskId === undefined && alias === undefined;
  const sent = await tasks.send({
    keyId,
    agent,
    identity,
    message,
    via: call.via,
    taskId,
    contextId,
    alias,
    hidden,
    conversation: request.conversation,
    acceptedOutputModes,
    maxCostMicroUsd: maxCostOf(message),
    idempotencyKey: request.idempotencyKey ?? idempotencyKeyOf(call),
    traceparent: traceparentOf(call),
    extraWrite:
      webhook && !hidden ? await push.prepare(webhook, dialect, webhookFields[dialect]) : request.extraWrite,
  });
  call.inFlight.release();
  if (sent.replayed) call.replyHeaders["idempotent-replayed"] = "true";
  return sent;
}

/** The task is safe, so a replica that has to stop gives the caller its id rather than an error. */
const untilRest = (tasks: Engine, task: Task, signal: AbortSignal) =>
  tasks.until(task, isAtRest, signal).catch((error: unknown) => {
    if (error !== shuttingDown) throw error;
    return tasks.get({ keyId: task.origin.keyId }, task.origin.id).catch(() => task);
  });

type Wanted = Pick<SendRequest, "returnImmediately" | "historyLength">;

async function answer(
  { tasks }: CallerDeps,
  waits: Waits,
  call: Call,
  task: Task,
  wanted: Wanted,
): Promise<ShownEvent> {
  const show = (now: Task) =>
    withContent(tasks, call, { kind: "task", task: showTask(now, wanted) } as const);
  if (!task.origin.hidden && (wanted.returnImmediately || isAtRest(task.status.state))) return show(task);

  const { signal, end } = waits.begin(call);
  try {
    return task.origin.hidden
      ? await directReply(tasks, call, task, signal)
      : await show(await untilRest(tasks, task, signal));
  } finally {
    end();
  }
}

/** Nothing that waits for the task keeps the request, whose files no longer count as in flight once they are stored. */
export function send(deps: CallerDeps, waits: Waits, call: Call, request: SendRequest): Promise<ShownEvent> {
  const wanted = { returnImmediately: request.returnImmediately, historyLength: request.historyLength };
  return submit(deps, call, request).then(({ task }) => answer(deps, waits, call, task, wanted));
}

const replyStream = (tasks: Engine, call: Call, task: Task, { signal, end }: Wait): EventStream => ({
  next: () => directReply(tasks, call, task, signal).finally(end),
  close: end,
});

export const sendStreaming = (deps: CallerDeps, waits: Waits, call: Call, request: SendRequest) =>
  openStream(waits, call, async (wait) => {
    const { tasks } = deps;
    const { task, replayed } = await submit(deps, call, request);
    if (task.origin.hidden) return replyStream(tasks, call, task, wait);
    const start = (replayed && (await resumed(tasks, call, task))) || task;
    return new TaskStream(tasks, call, start, wait, needsCaller, request.historyLength);
  });
