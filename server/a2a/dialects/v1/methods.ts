import type { A2aOperations } from "../../operations";
import { noParams, taskRequest } from "../fields";
import { streaming, unary } from "../method";
import * as read from "./read";
import * as write from "./write";

const asItIs = (result: object) => result;

/** A2A 1.0. JSON-RPC, WebSocket, HTTP+JSON and gRPC all speak this JSON. */
export function v1Methods(operations: A2aOperations, maxParts: number) {
  const send = read.send(maxParts);
  return {
    SendMessage: unary(send, operations.send, write.event),
    SendStreamingMessage: streaming(send, operations.sendStreaming, (event) => [write.event(event)]),
    GetTask: unary(taskRequest, operations.getTask, write.task),
    ListTasks: unary(read.listTasks, operations.listTasks, (page) => ({
      ...page,
      tasks: page.tasks.map(write.task),
    })),
    CancelTask: unary(taskRequest, operations.cancelTask, write.task),
    SubscribeToTask: streaming(taskRequest, operations.subscribe, (event) => [write.event(event)]),
    CreateTaskPushNotificationConfig: unary(read.setWebhook, operations.setWebhook, asItIs),
    GetTaskPushNotificationConfig: unary(read.webhook, operations.getWebhook, asItIs),
    ListTaskPushNotificationConfigs: unary(read.listWebhooks, operations.listWebhooks, (configs) => ({
      configs,
      nextPageToken: "",
    })),
    DeleteTaskPushNotificationConfig: unary(read.webhook, operations.deleteWebhook, () => ({})),
    GetExtendedAgentCard: unary(noParams, operations.extendedCard("pure"), asItIs),
  };
}

export type V1Method = keyof ReturnType<typeof v1Methods>;
