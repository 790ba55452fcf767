/** 0.3's HTTP+JSON binding was the JSON of its protobuf, which differs from its JSON-RPC in most names. */
import { z } from "zod";
import type { Part } from "@/lib/content";
import { withoutUndefined } from "@/lib/json";
import type { SendRequest, SetWebhookRequest } from "../../../callers/operations/requests";
import {
  base64,
  exactlyOne,
  flag,
  historyLength,
  id,
  messageFields,
  object,
  outputModes,
  partList,
  struct,
  url,
} from "../fields";
import { role } from "../v1/read";
import { webhookConfig } from "./read";

const file = object({
  fileWithBytes: base64.optional(),
  fileWithUri: url.optional(),
  name: z.string().optional(),
  mimeType: z.string().optional(),
}).check(exactlyOne("fileWithBytes", "fileWithUri"));

const part = object({
  text: z.string().optional(),
  file: file.optional(),
  data: object({ data: struct }).optional(),
  metadata: struct.optional(),
})
  .check(exactlyOne("text", "file", "data"))
  .transform(({ text, file, data, metadata }): Part =>
    withoutUndefined({
      text,
      raw: file?.fileWithBytes,
      url: file?.fileWithUri,
      data: data?.data,
      filename: file?.name,
      mediaType: file?.mimeType,
      metadata,
    }),
  );

export const send = (maxParts: number) =>
  object({
    message: object({ ...messageFields, role, content: partList(part, maxParts) }),
    configuration: object({
      acceptedOutputModes: outputModes,
      historyLength,
      blocking: flag.optional(),
      pushNotification: webhookConfig.optional(),
    }).optional(),
  }).transform(({ message: { content, ...message }, configuration }): SendRequest => ({
    dialect: "0.3",
    message: { ...message, parts: content },
    acceptedOutputModes: configuration?.acceptedOutputModes,
    // Protobuf leaves out false and 0, so here an absent `blocking` is false, and 0 is no limit.
    returnImmediately: configuration !== undefined && !configuration.blocking,
    historyLength: configuration?.historyLength || undefined,
    webhook: configuration?.pushNotification,
  }));

/** The JavaScript client posts the config itself, and the Python client a request that holds it. */
export const setWebhook = object({
  taskId: id,
  pushNotificationConfig: webhookConfig.optional(),
  config: object({ pushNotificationConfig: webhookConfig }).optional(),
}).transform(({ taskId, pushNotificationConfig, config }, context): SetWebhookRequest => {
  const webhook = pushNotificationConfig ?? config?.pushNotificationConfig;
  if (webhook) return { dialect: "0.3", taskId, webhook };
  context.addIssue({ code: "custom", path: ["pushNotificationConfig"], message: "Required" });
  return z.NEVER;
});
