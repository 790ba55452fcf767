/** A Chat Completions request, as far as an agent and a model read it alike. */
import { z } from "zod";
import type { JsonObject, Part } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { readBody, type Admit } from "../callers/http/body";
import { parseJson } from "../callers/http/json";
import type { Config } from "../core/config";
import { invalid } from "../core/errors";
import { fromDataUrl, isDataUrl, UnreadableFile } from "../runtimes/files";
import { unsupported } from "./errors";

/** Refuses the field if the file in it cannot be read. */
function fileAt(part: Part, context: z.RefinementCtx): Part {
  try {
    return fromDataUrl(part);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    context.addIssue(error.message);
    return z.NEVER;
  }
}

/** Clients send a file as a `data:` URL, or as its base64 alone. */
const asDataUrl = (data: string, type = "application/octet-stream") =>
  isDataUrl(data) ? data : `data:${type};base64,${data}`;

const url = z.string().refine((text) => isDataUrl(text) || URL.canParse(text), "Must be a URL");

const contentPart = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("refusal"), refusal: z.string() }),
    z.object({
      type: z.literal("image_url"),
      image_url: z.preprocess(
        (given) => (typeof given === "string" ? { url: given } : given),
        z.object({ url }),
      ),
    }),
    z.object({
      type: z.literal("input_audio"),
      input_audio: z.object({ data: z.string(), format: z.string().regex(/^\w+$/) }),
    }),
    z.object({
      type: z.literal("file"),
      file: z.object({
        file_id: z.null("Berth keeps no uploaded files. Send the file itself, as file_data").optional(),
        file_data: z.string(),
        filename: z.string().nullish(),
      }),
    }),
    // Gateways leave these in the history of a chat that was begun with Claude.
    z.object({ type: z.enum(["thinking", "redacted_thinking"]) }),
  ])
  .transform((part, context): Part[] => {
    switch (part.type) {
      case "text":
        return [{ text: part.text }];
      case "refusal":
        return [{ text: part.refusal }];
      case "image_url":
        return [fileAt({ url: part.image_url.url }, context)];
      case "input_audio":
        return [
          fileAt({ url: asDataUrl(part.input_audio.data, `audio/${part.input_audio.format}`) }, context),
        ];
      case "file": {
        const { file_data: data, filename } = part.file;
        return [fileAt({ url: asDataUrl(data), ...(filename && { filename }) }, context)];
      }
      default:
        return [];
    }
  });

const content = z.preprocess(
  (given) => (typeof given === "string" ? [{ type: "text", text: given }] : (given ?? [])),
  z.array(contentPart, "Must be text, or a list of parts").transform((parts) => parts.flat()),
);

const toolCall = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string() }),
});

const message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content,
  tool_calls: z.array(toolCall).nullish(),
  tool_call_id: z.string().nullish(),
});

export type ChatMessage = z.output<typeof message>;

export const isSystem = ({ role }: ChatMessage) => role === "system" || role === "developer";

export const jsonSchema = z.custom<JsonObject>(isJsonObject, "Must be a JSON Schema");

const maxMessages = 5000;

export const chatRequest = z.object({
  // Counted before they are read, so that a huge list is refused at once.
  messages: z.array(z.unknown()).min(1).max(maxMessages).pipe(z.array(message)),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  stop: z.preprocess((given) => (given ? [given].flat() : []), z.array(z.string())),
  response_format: z
    .discriminatedUnion("type", [
      z.object({ type: z.enum(["text", "json_object"]) }),
      z.object({
        type: z.literal("json_schema"),
        json_schema: z.object({ name: z.string().optional(), schema: jsonSchema.optional() }),
      }),
    ])
    .nullish(),
});

/** What asks for a reply of a kind that neither an agent nor a metered model gives. */
function refuseOtherReplies({ n, logprobs, modalities, audio }: JsonObject): void {
  if ((n ?? 1) !== 1) throw unsupported("n", "A request gets one answer. Send it again for another.");
  if (logprobs) throw unsupported("logprobs", "Berth has no probabilities of tokens.");
  if (audio) throw unsupported("audio", "The answer is text.");
  if (Array.isArray(modalities) && modalities.some((each) => each !== "text"))
    throw unsupported("modalities", "The answer is text.");
}

export async function readRequest(request: Request, config: Config, admit: Admit) {
  const text = await readBody(request, config, admit);
  const { value: body, problem } = parseJson(text, config);
  if (problem) throw problem;
  if (!isJsonObject(body)) throw invalid("body", "Must be an object");
  refuseOtherReplies(body);
  return { text, body };
}
