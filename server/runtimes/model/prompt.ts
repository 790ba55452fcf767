import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { Part } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { estimateTokens } from "../../billing/pricing";
import type { Moment, TaskResult } from "../../tasks/runtime";
import { mediaTypeOf } from "../media-types";
import { isFileMemo } from "./caller-files";
import { Conversation, type Call, type Entry } from "./conversation";
import { describeTask } from "./describe-task";

type Content = LanguageModelV3TextPart | LanguageModelV3FilePart;

const text = (text: string): LanguageModelV3TextPart => ({ type: "text", text });

function contentOf(part: Part): Content {
  if (part.text !== undefined) return text(part.text);
  if (part.raw === undefined) return text(JSON.stringify(part.data));
  return { type: "file", data: part.raw, mediaType: mediaTypeOf(part) ?? "", filename: part.filename };
}

function outputOf({ result }: Call): LanguageModelV3ToolResultOutput {
  const { output = null, isError } = result ?? {};
  if (typeof output === "string") return { type: isError ? "error-text" : "text", value: output };
  return { type: isError ? "error-json" : "json", value: output };
}

function messagesOf(entry: Entry, conversation: Conversation): LanguageModelV3Message[] {
  if (entry.role === "caller") {
    return [
      { role: "user", content: entry.parts.map((part) => contentOf(conversation.files.forModel(part))) },
    ];
  }
  const named = ({ callId, tool }: Call) => ({ toolCallId: callId, toolName: tool });
  const calls = entry.calls.map((call) => ({
    type: "tool-call" as const,
    ...named(call),
    // Providers refuse a history with arguments that are not an object. The result says what was wrong.
    input: isJsonObject(call.input) ? call.input : {},
    providerOptions: call.providerData as SharedV3ProviderOptions | undefined,
  }));
  const results = entry.calls.map((call) => ({
    type: "tool-result" as const,
    ...named(call),
    output: outputOf(call),
  }));
  return [
    { role: "assistant", content: [...(entry.text ? [text(entry.text)] : []), ...calls] },
    ...(results.length > 0 ? [{ role: "tool" as const, content: results }] : []),
  ];
}

/** Of an earlier task the model is told what was said, and not the tool traffic behind it. */
const wasSaid = (moment: Moment) =>
  moment.kind === "message" || moment.kind === "artifact" || isFileMemo(moment);

export function buildPrompt(sources: {
  instructions: string[];
  earlierTasks: (readonly Moment[])[];
  referencedTasks: TaskResult[];
  conversation: Conversation;
}): LanguageModelV3Message[] {
  const { instructions, earlierTasks, referencedTasks, conversation } = sources;
  const system = instructions.filter(Boolean).join("\n\n");
  const said = (each: Conversation) => each.entries.flatMap((entry) => messagesOf(entry, each));
  const references = referencedTasks.map((task) =>
    text(`An earlier task that I refer to:\n${JSON.stringify(describeTask(task))}`),
  );
  return [
    ...(system ? [{ role: "system" as const, content: system }] : []),
    ...earlierTasks.flatMap((transcript) => said(new Conversation(transcript.filter(wasSaid)))),
    ...(references.length > 0 ? [{ role: "user" as const, content: references }] : []),
    ...said(conversation),
  ];
}

/** Providers scale an image down, so its cost hardly depends on its size. */
const tokensPerImage = 1600;

/** A document is paid for by the page. Its size is all that is known here, at some 30 bytes to a token. */
const fileTokens = ({ mediaType, data }: LanguageModelV3FilePart) =>
  tokensPerImage + (mediaType.startsWith("image/") ? 0 : Math.ceil(String(data).length / 40));

/** Counted as JSON, whose punctuation stands in for the tokens that frame each message. */
export function estimateInput({ prompt, tools, responseFormat }: LanguageModelV3CallOptions): number {
  const contents = prompt.flatMap((message) => (message.role === "user" ? message.content : []));
  const files = contents.filter((content) => content.type === "file");
  const bytes = Buffer.byteLength(JSON.stringify([prompt, tools, responseFormat]));
  const fileBytes = files.reduce((sum, { data }) => sum + String(data).length, 0);
  return files.reduce((sum, file) => sum + fileTokens(file), estimateTokens(bytes - fileBytes));
}
