import { z } from "zod";
import type { Webhook } from "../../../push/push";
import type { SendRequest, SetWebhookRequest } from "../../../callers/operations/requests";
import {
  flag,
  historyLength,
  id,
  list,
  messageFields,
  object,
  oneOf,
  outputModes,
  partList,
} from "../fields";
import { readPart } from "./parts";

export const role = oneOf({ user: "ROLE_USER" } as const, 'Must be "user"');

export const webhookConfig = object({
  id: id.optional(),
  url: z.string(),
  token: z.string().optional(),
  authentication: object({
    schemes: list(z.string()).default([]),
    credentials: z.string().optional(),
  }).optional(),
}).transform(({ authentication: given, ...rest }): Webhook => ({
  ...rest,
  authentication: given && { scheme: given.schemes[0] ?? "Bearer", credentials: given.credentials },
}));

export const send = (maxParts: number) =>
  object({
    message: object({ ...messageFields, role, parts: partList(readPart, maxParts) }),
    configuration: object({
      acceptedOutputModes: outputModes,
      historyLength,
      blocking: flag.optional(),
      pushNotificationConfig: webhookConfig.optional(),
    }).optional(),
  }).transform(
    ({ message, configuration: { blocking, pushNotificationConfig, ...rest } = {} }): SendRequest => ({
      dialect: "0.3",
      message,
      // The official servers waited unless they were told not to.
      returnImmediately: blocking === false,
      webhook: pushNotificationConfig,
      ...rest,
    }),
  );

export const setWebhook = object({ taskId: id, pushNotificationConfig: webhookConfig }).transform(
  ({ taskId, pushNotificationConfig }): SetWebhookRequest => ({
    dialect: "0.3",
    taskId,
    webhook: pushNotificationConfig,
  }),
);

const named = (params: { id: string; pushNotificationConfigId?: string }) => ({
  taskId: params.id,
  id: params.pushNotificationConfigId,
});

export const getWebhook = object({ id, pushNotificationConfigId: id.optional() }).transform(named);

export const listWebhooks = object({ id }).transform(named);

export const deleteWebhook = object({ id, pushNotificationConfigId: id }).transform((params) => ({
  taskId: params.id,
  id: params.pushNotificationConfigId,
}));
