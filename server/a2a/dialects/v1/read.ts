import { z } from "zod";
import type { Json, Part } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { SendRequest, SetWebhookRequest } from "../../../callers/operations/requests";
import {
  base64,
  count,
  exactlyOne,
  flag,
  historyLength,
  id,
  messageFields,
  object,
  oneOf,
  outputModes,
  partList,
  struct,
  url,
} from "../fields";
import { stateNames } from "./write";

const part = object({
  text: z.string().optional(),
  raw: base64.optional(),
  url: url.optional(),
  data: z.custom<Json>().optional(),
  filename: z.string().optional(),
  mediaType: z.string().optional(),
  metadata: struct.optional(),
})
  // Null is a value that data may have, but beside other content it only says that there is no data.
  .transform(({ data, ...rest }): Part & Record<string, unknown> =>
    data === undefined || (data === null && (rest.text ?? rest.raw ?? rest.url) !== undefined)
      ? rest
      : { data, ...rest },
  )
  .check(exactlyOne("text", "raw", "url", "data"));

export const role = oneOf({ ROLE_USER: "ROLE_USER", 1: "ROLE_USER" } as const, "Must be ROLE_USER");

const webhookFields = {
  id: id.optional(),
  url: z.string(),
  token: z.string().optional(),
  authentication: object({ scheme: z.string(), credentials: z.string().optional() }).optional(),
};

export const send = (maxParts: number) =>
  object({
    message: object({ ...messageFields, role, parts: partList(part, maxParts) }),
    configuration: object({
      acceptedOutputModes: outputModes,
      historyLength,
      returnImmediately: flag.optional(),
      taskPushNotificationConfig: object(webhookFields).optional(),
    }).optional(),
  }).transform(
    ({ message, configuration: { taskPushNotificationConfig: webhook, ...rest } = {} }): SendRequest => ({
      dialect: "1.0",
      message,
      webhook,
      ...rest,
    }),
  );

/** By name and by number: `stateNames` is in the order of the protocol's enum, which counts from 1. */
const states = Object.fromEntries(
  Object.entries(stateNames).flatMap(([state, name], index) => [
    [name, state as TaskState],
    [index + 1, state as TaskState],
  ]),
);

export const listTasks = object({
  contextId: id.optional(),
  status: oneOf<TaskState | undefined>(
    { ...states, TASK_STATE_UNSPECIFIED: undefined, 0: undefined },
    "Must be a task state, such as TASK_STATE_WORKING",
  ).optional(),
  statusTimestampAfter: z.iso
    .datetime({ offset: true, error: "Must be a time such as 2026-01-31T12:00:00Z" })
    .transform((time) => new Date(time))
    .optional(),
  pageSize: count(1, 100).default(50),
  pageToken: z.string().optional(),
  historyLength,
  includeArtifacts: flag.default(false),
});

export const setWebhook = object({ taskId: id, ...webhookFields }).transform(
  ({ taskId, ...webhook }): SetWebhookRequest => ({ dialect: "1.0", taskId, webhook }),
);

export const webhook = object({ taskId: id, id });
export const listWebhooks = object({ taskId: id });
