/** MCP's Tasks extension. Its task is Berth's own, under the same id, so there is nothing more to store. */
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import {
  TasksExtension,
  type DetailedTask,
  type Task as Summary,
} from "@modelcontextprotocol/server/ext/tasks";
import { textOf } from "@/lib/content";
import { needsCaller } from "@/lib/task-state";
import { refusalOf } from "../callers/http/refusal";
import type { Task } from "../tasks/task";
import { cancelIfOpen, findTask, type Exchange } from "./exchange";
import { questionOf, takeAnswer } from "./questions";
import { resultOf } from "./results";

const pollIntervalMs = 1000;

/** The SDK would tell the client the message of whatever is thrown. */
export function asProtocolError({ deps, call }: Exchange, thrown: unknown): ProtocolError {
  const { error, status } = refusalOf(thrown, deps.log, call.headers.get("x-request-id"));
  const code = status < 500 ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError;
  return new ProtocolError(code, error.message);
}

const summaryOf = ({ deps }: Exchange, { origin, status }: Task): Summary => ({
  taskId: origin.id,
  status: "working",
  statusMessage: textOf(status.message?.parts ?? []) || undefined,
  createdAt: origin.createdAt,
  lastUpdatedAt: status.at,
  // At least: a task is kept for this long after its end.
  ttlMs: Math.round(deps.config.BERTH_RETENTION_DAYS * 86_400_000),
  pollIntervalMs,
});

async function detailOf(exchange: Exchange, task: Task): Promise<DetailedTask> {
  const summary = summaryOf(exchange, task);
  const { state } = task.status;
  if (!needsCaller(state)) return { ...summary, status: "working" };
  if (state === "canceled") return { ...summary, status: "cancelled" };
  const question = exchange.client.hasForms && questionOf(task);
  if (question)
    return { ...summary, status: "input_required", inputRequests: { [question.id]: question.request } };
  // The extension keeps `failed` for errors of the protocol. A tool that fails has a result that says so.
  return { ...summary, status: "completed", result: await resultOf(exchange, task, true) };
}

export function tasksExtension(exchange: Exchange): TasksExtension {
  const refuse = (error: unknown) => Promise.reject(asProtocolError(exchange, error));
  const found = () => true;
  return new TasksExtension({
    create: ({ context }) =>
      findTask(exchange, String(context?.id)).then((task) => summaryOf(exchange, task), refuse),
    get: (id) =>
      findTask(exchange, id)
        .then((task) => detailOf(exchange, task))
        .catch(refuse),
    update: (id, responses) => takeAnswer(exchange, id, responses).then(found, refuse),
    cancel: (id) => cancelIfOpen(exchange, id).then(found, refuse),
  });
}
