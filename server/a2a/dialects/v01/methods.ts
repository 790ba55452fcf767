import type { A2aOperations } from "../../operations";
import type { ShownTask } from "../../../callers/operations/shown";
import { noParams, taskRequest } from "../fields";
import { streaming, unary } from "../method";
import { getWebhook } from "../v03/read";
import * as v03 from "../v03/write";
import * as read from "./read";
import * as write from "./write";

const inItsOwnDialect = (task: ShownTask) => (task.aliased ? write.task(task) : v03.task(task));

/** The first generation. It shares three names with 0.3, and those answer in the dialect that made the task. */
export function v01Methods(operations: A2aOperations, maxParts: number) {
  const send = read.send(maxParts);
  return {
    "tasks/send": unary(send, operations.send, (result) =>
      result.kind === "task" ? write.task(result.task) : v03.event(result),
    ),
    "tasks/sendSubscribe": streaming(send, operations.sendStreaming, write.events),
    "tasks/get": unary(taskRequest, operations.getTask, inItsOwnDialect),
    "tasks/cancel": unary(taskRequest, operations.cancelTask, inItsOwnDialect),
    "tasks/resubscribe": streaming(taskRequest, operations.subscribe, (event) =>
      event.aliased ? write.events(event) : [v03.event(event)],
    ),
    "tasks/pushNotification/set": unary(read.setWebhook, operations.setWebhook, write.webhook),
    "tasks/pushNotification/get": unary(getWebhook, operations.getWebhook, write.webhook),
    "agentCard/get": unary(noParams, operations.extendedCard("with-0.3"), (card) => card),
  };
}
