import { createHash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import type { SendRequest, SetWebhookRequest } from "../../../callers/operations/requests";
import { historyLength, id, object, outputModes, partList, struct } from "../fields";
import { readPart } from "../v03/parts";
import { role, webhookConfig } from "../v03/read";

/** These messages have no id, so a resend is known by its content. */
const idFor = (content: object) => createHash("sha256").update(stringify(content)).digest("hex").slice(0, 32);

export const send = (maxParts: number) =>
  object({
    id,
    sessionId: id.optional(),
    message: object({
      role: role.default("ROLE_USER"),
      parts: partList(readPart, maxParts),
      metadata: struct.optional(),
    }),
    acceptedOutputModes: outputModes,
    historyLength,
    pushNotification: webhookConfig.optional(),
  }).transform(({ id: alias, sessionId, message, pushNotification, ...rest }): SendRequest => ({
    dialect: "0.1",
    alias,
    message: { messageId: idFor({ alias, sessionId, message }), contextId: sessionId, ...message },
    webhook: pushNotification,
    ...rest,
  }));

export const setWebhook = object({ id, pushNotificationConfig: webhookConfig }).transform(
  (params): SetWebhookRequest => ({
    dialect: "0.1",
    taskId: params.id,
    webhook: params.pushNotificationConfig,
  }),
);
