import { randomUUID } from "node:crypto";
import {
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type InputRequiredResult,
} from "@modelcontextprotocol/server";
import { declaresTasksExtension, type TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { needsCaller } from "@/lib/task-state";
import { callerGone, shuttingDown } from "../callers/waits";
import { withDeadline } from "../core/deadline";
import { BerthError } from "../core/errors";
import type { Task } from "../tasks/task";
import { readMessage, readOptions, readTaskId } from "./arguments";
import { cancelIfOpen, findTask } from "./exchange";
import { questionOf, readTicket, takeAnswer, ticketOf } from "./questions";
import { metaOf, refusedResult, resultOf } from "./results";
import { noteTaskOf, requestKeyOf } from "./session";
import { asProtocolError } from "./tasks-extension";
import { askToolName, cancelTool, getTool } from "./tools";
import { watch, type ToolCall } from "./watch";

type Params = CallToolRequest["params"];
type Result = CallToolResult | InputRequiredResult;

/** A client that can poll is given its task soon, which from then on no broken connection cancels. */
const pollsAfterSeconds = 2;

async function send(toolCall: ToolCall, params: Params): Promise<Task> {
  const { deps, call, context } = toolCall;
  const { id, _meta } = context.mcpReq;
  const { idempotencyKey, maxCostMicroUsd } = readOptions(_meta);
  const message = {
    ...readMessage(params.arguments, deps.config.BERTH_MAX_PARTS),
    messageId: requestKeyOf(toolCall, id) ?? randomUUID(),
    role: "ROLE_USER" as const,
    ...(maxCostMicroUsd !== undefined && { metadata: { berth: { maxCostMicroUsd } } }),
  };
  // MCP carries the trace's context in the request itself.
  const traceparent = typeof _meta?.traceparent === "string" ? _meta.traceparent : undefined;
  const headers = {
    get: (name: string) => (name === "traceparent" && traceparent) || call.headers.get(name),
  };
  const { task } = await deps.operations.submit({ ...call, headers }, { message, idempotencyKey });
  await noteTaskOf(toolCall, id, task);
  return task;
}

/** In 2026-07-28 a call comes again to bring the reply to a form. A state that names no task is the client's fault. */
const bringReply = (toolCall: ToolCall, state: string) =>
  takeAnswer(toolCall, readTicket(state).taskId, toolCall.context.mcpReq.inputResponses).catch(
    (error: unknown) => {
      const isUnknown = error instanceof BerthError && error.code === "task-not-found";
      throw isUnknown ? asProtocolError(toolCall, error) : error;
    },
  );

/** The task that a call is about. */
function begin(toolCall: ToolCall, params: Params): Promise<Task> {
  const { client, context, resumes } = toolCall;
  if (resumes) return findTask(toolCall, resumes);
  const state = client.isModern && context.mcpReq.requestState();
  if (typeof state === "string") return bringReply(toolCall, state);
  if (params.name === getTool.name) return findTask(toolCall, readTaskId(params.arguments));
  return send(toolCall, params);
}

/** 2026-07-28 cancels by closing the request. A caller that names its send means to come back for it. */
const closingCancels = ({ client, call, context }: ToolCall) =>
  client.isModern &&
  !call.headers.get("idempotency-key") &&
  !readOptions(context.mcpReq._meta).idempotencyKey;

async function waitFor(toolCall: ToolCall, params: Params, tasks: TasksExtension): Promise<Result> {
  const { deps, call, client, context } = toolCall;
  const isAsk = params.name !== getTool.name;
  // To the extension a task that has given a result is over, so the call that answers it cannot be handed it again.
  const polls = isAsk && declaresTasksExtension(context) && !params.arguments?.taskId;
  const seconds = Math.min(deps.config.BERTH_MCP_WAIT_SECONDS, polls ? pollsAfterSeconds : Infinity);

  const wait = deps.waits.beginStream(call);
  try {
    const task = await withDeadline(seconds * 1000, wait.signal, async (signal) =>
      watch(toolCall, await begin(toolCall, params), signal),
    );
    const { id } = task.origin;
    const cut: unknown = wait.signal.reason;
    if (cut === callerGone && isAsk && closingCancels(toolCall)) await cancelIfOpen(toolCall, id);
    // The task is safe, so a replica that has to stop gives its id rather than an error.
    if (cut && cut !== shuttingDown) throw cut;

    const question = client.isModern && client.hasForms && questionOf(task);
    if (question)
      return inputRequired({
        inputRequests: { [question.id]: question.request },
        requestState: ticketOf(question),
      });
    if (polls && !needsCaller(task.status.state))
      return { ...(await tasks.create(context, { context: { id } })), _meta: metaOf(task) };
    return await resultOf(toolCall, task, isAsk);
  } finally {
    wait.end();
  }
}

async function cancel(toolCall: ToolCall, params: Params): Promise<CallToolResult> {
  const task = await cancelIfOpen(toolCall, readTaskId(params.arguments));
  const { state } = task.status;
  const text = state === "canceled" ? "The task is canceled." : `The task had already ended: it is ${state}.`;
  return { content: [{ type: "text", text }], _meta: metaOf(task) };
}

export async function callTool(toolCall: ToolCall, params: Params, tasks: TasksExtension): Promise<Result> {
  const names = [askToolName(toolCall.call.caller), getTool.name, cancelTool.name];
  if (!names.includes(params.name)) {
    const message = `There is no tool ${JSON.stringify(params.name.slice(0, 128))}. This key has ${names.join(", ")}.`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  try {
    return await (params.name === cancelTool.name
      ? cancel(toolCall, params)
      : waitFor(toolCall, params, tasks));
  } catch (error) {
    if (error instanceof ProtocolError) throw error;
    return refusedResult(toolCall, error);
  }
}
