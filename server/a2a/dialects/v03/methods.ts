import type { A2aOperations } from "../../operations";
import { noParams, taskRequest } from "../fields";
import { streaming, unary, type Method } from "../method";
import type { V1Method } from "../v1/methods";
import * as v1 from "../v1/read";
import * as read from "./read";
import * as restRead from "./rest-read";
import * as restWrite from "./rest-write";
import * as write from "./write";

/** A2A 0.3 over JSON-RPC. */
export function v03Methods(operations: A2aOperations, maxParts: number) {
  const send = read.send(maxParts);
  return {
    "message/send": unary(send, operations.send, write.event),
    "message/stream": streaming(send, operations.sendStreaming, (event) => [write.event(event)]),
    "tasks/get": unary(taskRequest, operations.getTask, write.task),
    "tasks/cancel": unary(taskRequest, operations.cancelTask, write.task),
    "tasks/resubscribe": streaming(taskRequest, operations.subscribe, (event) => [write.event(event)]),
    "tasks/pushNotificationConfig/set": unary(read.setWebhook, operations.setWebhook, write.webhook),
    "tasks/pushNotificationConfig/get": unary(read.getWebhook, operations.getWebhook, write.webhook),
    "tasks/pushNotificationConfig/list": unary(read.listWebhooks, operations.listWebhooks, (configs) =>
      configs.map(write.webhook),
    ),
    "tasks/pushNotificationConfig/delete": unary(read.deleteWebhook, operations.deleteWebhook, () => null),
    "agent/getAuthenticatedExtendedCard": unary(
      noParams,
      operations.extendedCard("with-0.3"),
      (card) => card,
    ),
  };
}

/** A2A 0.3 over HTTP+JSON, under the names of the 1.0 methods that have the same paths. */
export function v03RestMethods(
  operations: A2aOperations,
  maxParts: number,
): Partial<Record<V1Method, Method>> {
  const send = restRead.send(maxParts);
  return {
    SendMessage: unary(send, operations.send, restWrite.event),
    SendStreamingMessage: streaming(send, operations.sendStreaming, (event) => [restWrite.event(event)]),
    GetTask: unary(taskRequest, operations.getTask, restWrite.task),
    CancelTask: unary(taskRequest, operations.cancelTask, restWrite.task),
    SubscribeToTask: streaming(taskRequest, operations.subscribe, (event) => [restWrite.event(event)]),
    CreateTaskPushNotificationConfig: unary(restRead.setWebhook, operations.setWebhook, restWrite.webhook),
    GetTaskPushNotificationConfig: unary(v1.webhook, operations.getWebhook, restWrite.webhook),
    ListTaskPushNotificationConfigs: unary(v1.listWebhooks, operations.listWebhooks, (configs) => ({
      configs: configs.map(restWrite.webhook),
    })),
    DeleteTaskPushNotificationConfig: unary(v1.webhook, operations.deleteWebhook, () => ({})),
    GetExtendedAgentCard: unary(noParams, operations.extendedCard("protobuf-0.3"), (card) => card),
  };
}
