/** Everything that a caller can do. Each way in is a codec over these. */
import { isEnded } from "@/lib/task-state";
import { BerthError } from "../../core/errors";
import { storedSize } from "../../files/refs";
import type { Call } from "../call";
import type { CallerDeps } from "../deps";
import type { Waits } from "../waits";
import { openStream, resumed, TaskStream } from "./event-stream";
import type { ListRequest, SendRequest, TaskRequest } from "./requests";
import { send, sendStreaming, submit } from "./send";
import { showTask } from "./shown";
import { webhookOperations } from "./webhooks";
import { withContent } from "./with-content";

const scopeOf = ({ caller }: Call) => ({ keyId: caller.keyId });

export function createOperations(deps: CallerDeps, waits: Waits) {
  const { tasks } = deps;
  return {
    submit: (call: Call, request: SendRequest) => submit(deps, call, request),

    send: (call: Call, request: SendRequest) => send(deps, waits, call, request),

    sendStreaming: (call: Call, request: SendRequest) => sendStreaming(deps, waits, call, request),

    getTask: async (call: Call, request: TaskRequest) =>
      withContent(tasks, call, showTask(await tasks.get(scopeOf(call), request.id), request)),

    cancelTask: async (call: Call, { id }: TaskRequest) =>
      withContent(tasks, call, showTask(await tasks.cancel(scopeOf(call), id))),

    async listTasks(call: Call, request: ListRequest) {
      const page = await tasks.list({
        ...scopeOf(call),
        contextId: request.contextId,
        state: request.status,
        statusAfter: request.statusTimestampAfter,
        limit: request.pageSize,
        cursor: request.pageToken,
        sizeOf: (task) => storedSize(showTask(task, request)),
      });
      return {
        tasks: await withContent(
          tasks,
          call,
          page.tasks.map((task) => showTask(task, request)),
        ),
        nextPageToken: page.nextCursor ?? "",
        pageSize: request.pageSize,
        totalSize: page.total,
      };
    },

    subscribe: (call: Call, { id }: TaskRequest) =>
      openStream(waits, call, async (wait) => {
        const task = await tasks.get(scopeOf(call), id);
        const earlier = await resumed(tasks, call, task);
        if (!earlier && isEnded(task.status.state)) {
          const message = `The task is already ${task.status.state}. Get it, or send Last-Event-ID to replay it.`;
          throw new BerthError("task-ended", message);
        }
        return new TaskStream(tasks, call, earlier ?? task, wait, isEnded);
      }),

    ...webhookOperations(deps),
  };
}

export type Operations = ReturnType<typeof createOperations>;
