/** Follows a task for as long as a call stays open, and tells the client what happens meanwhile. */
import type { ServerContext, Transport } from "@modelcontextprotocol/server";
import { textOf } from "@/lib/content";
import { needsCaller, type TaskState } from "@/lib/task-state";
import type { LoggedEvent } from "../tasks/events";
import { fold } from "../tasks/fold";
import type { Task } from "../tasks/task";
import { updateOf, type Update } from "../tasks/view";
import type { Exchange } from "./exchange";
import { questionOf, ticketOf } from "./questions";

/** One tool call. */
export interface ToolCall extends Exchange {
  context: ServerContext;
  /** Its stream. The SDK's own way to make a request would wait on this replica for the response. */
  transport: Transport | undefined;
}

/** An event's number only grows, as progress must, even over a call that is resumed elsewhere. */
async function report({ context: { mcpReq } }: ToolCall, task: Task, seq: number, update: Update) {
  const progressToken = mcpReq._meta?.progressToken;
  const said = update.kind === "status" ? (update.status.message?.parts ?? []) : update.artifact.parts;
  const message = textOf(said) || (update.kind === "status" ? `The task is ${update.status.state}.` : "");
  if (progressToken === undefined || !message || mcpReq.signal.aborted) return;
  const _meta = { berth: { taskId: task.origin.id, kind: update.kind } };
  await mcpReq.notify({
    method: "notifications/progress",
    params: { progressToken, progress: seq, message, _meta },
  });
}

/** The task once its state passes the test, or as it is when the signal aborts. */
async function until(
  call: ToolCall,
  task: Task,
  reached: (state: TaskState) => boolean,
  signal: AbortSignal,
) {
  if (reached(task.status.state)) return task;
  const events: LoggedEvent[] = [];
  for await (const logged of call.deps.tasks.follow(task, signal)) {
    events.push(logged);
    const update = updateOf(logged);
    if (update?.kind === "status" && reached(update.status.state)) break;
    if (update) await report(call, task, logged.seq, update);
  }
  return fold(task, events);
}

/** Until the next move is the caller's. An older client is asked the agent's questions within the call. */
export async function watch(call: ToolCall, from: Task, signal: AbortSignal): Promise<Task> {
  const { client, context, transport } = call;
  if (!call.resumes && !needsCaller(from.status.state))
    await report(call, from, from.seq, { kind: "status", status: from.status });

  const relatedRequestId = context.mcpReq.id;
  for (let task = from; ;) {
    task = await until(call, task, needsCaller, signal);
    const question = client.hasForms && !client.isModern && !signal.aborted && questionOf(task);
    if (!question) return task;

    const id = ticketOf(question);
    await transport?.send({ jsonrpc: "2.0", id, ...question.request }, { relatedRequestId });
    task = await until(call, task, (state) => state !== "input-required", signal);
    if (task.status.state === "input-required" && !context.mcpReq.signal.aborted) {
      const params = { requestId: id, reason: "The call has ended. Its result says how to answer." };
      await context.mcpReq.notify({ method: "notifications/cancelled", params });
    }
  }
}
