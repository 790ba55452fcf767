/** Turns a conversation into the messages that one model is sent. */
import { createHash } from "node:crypto";
import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { Json, Part } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { estimateTokens } from "../../billing/pricing";
import { isAmong, mediaTypeOf } from "../media-types";
import type { Api } from "./apis/api";
import type { CallerFiles } from "./caller-files";
import { callsIn, type Call, type Conversation, type Piece } from "./conversation";
import type { Quirks } from "./quirks";
import { plainName } from "./tool";

type Message = LanguageModelV3Message;
type Content = LanguageModelV3TextPart | LanguageModelV3FilePart;

/** The model that the messages are for, and how much of a conversation it is shown. */
export interface View {
  api: Api;
  /** As in the notes of what this model signed. */
  source: string;
  quirks: Quirks;
  /** The media types of the files that it is given. The others are only named. */
  callerFiles: readonly string[];
  toolFiles: readonly string[];
  /** The most characters of one tool result. */
  resultChars: number;
}

export const text = (text: string): LanguageModelV3TextPart => ({ type: "text", text });

export const nameOfFile = (file: Part) =>
  `${file.filename ? `${JSON.stringify(file.filename)} ` : ""}(${mediaTypeOf(file)})`;

export const canCarry = (api: Api, file: Part) =>
  !!file.raw && isAmong(mediaTypeOf(file) ?? "", api.fileTypes);

function contentOf(part: Part, api: Api, shownTypes: readonly string[]): Content {
  if (part.text !== undefined) return text(part.text);
  if (part.raw === undefined) return text(JSON.stringify(part.data));
  if (!isAmong(mediaTypeOf(part) ?? "", shownTypes) || !canCarry(api, part))
    return text(`[A file ${nameOfFile(part)} is left out, because this model cannot take it.]`);
  return { type: "file", data: part.raw, mediaType: mediaTypeOf(part) ?? "", filename: part.filename };
}

export const resultText = ({ result }: Call) =>
  typeof result?.output === "string" ? result.output : JSON.stringify(result?.output ?? null);

/** A call's result, and the files of it that have to follow in a message. */
function resultOf(call: Call, reader: CallerFiles, view: View): [LanguageModelV3ToolResultOutput, Content[]] {
  const { output = null, isError, files = [] } = call.result ?? {};
  const contents = files.map((file) => contentOf(reader.forModel(file), view.api, view.toolFiles));
  const shown = contents.filter((content) => content.type === "file");
  const whole = [resultText(call), ...contents.flatMap((each) => (each.type === "text" ? each.text : []))]
    .filter(Boolean)
    .join("\n");
  const isCut = whole.length > view.resultChars;
  const value = isCut
    ? `${whole.slice(0, view.resultChars).replace(/[\ud800-\udbff]$/, "")}\n[The rest is left out, because it does not fit.]`
    : whole;

  if (typeof output !== "string" && !isCut && files.length === 0)
    return [{ type: isError ? "error-json" : "json", value: output }, []];
  if (shown.length === 0 || !view.api.hasFilesInResults || isError) {
    const following = shown.length > 0 ? [text(`The files that ${call.tool} returned:`), ...shown] : [];
    return [{ type: isError ? "error-text" : "text", value: value || "[No text]" }, following];
  }
  const inside = shown.map(({ data, mediaType, filename }) =>
    mediaType.startsWith("image/")
      ? { type: "image-data" as const, data: String(data), mediaType }
      : { type: "file-data" as const, data: String(data), mediaType, filename: filename ?? "document.pdf" },
  );
  return [{ type: "content", value: [...(value.trim() ? [text(value)] : []), ...inside] }, []];
}

/** What a provider left on a note, if it is this model's. A note of an early release names no model. */
function ownData(providerData: Json | undefined, { source, quirks }: View) {
  const data = providerData as SharedV3ProviderOptions | undefined;
  const isOwn = (data?.berth?.source ?? source) === source && !quirks.has("stale-reasoning");
  return isOwn ? data : undefined;
}

function agentMessages(pieces: Piece[], files: CallerFiles, view: View): Message[] {
  // Nine letters and digits is the one form of id that every provider takes.
  const idOf = (callId: string) =>
    view.quirks.has("plain-call-ids")
      ? createHash("sha256").update(callId).digest("hex").slice(0, 9)
      : callId;
  const named = ({ callId, tool }: Call) => ({ toolCallId: idOf(callId), toolName: plainName(tool, 64) });

  const content: Extract<Message, { role: "assistant" }>["content"] = [];
  for (const piece of pieces) {
    if (piece.kind === "text") {
      content.push(text(piece.text));
      continue;
    }
    const providerOptions = ownData(piece.providerData, view);
    if (piece.kind === "tool-call") {
      // Providers refuse a history with arguments that are not an object. The result says what was wrong.
      const input = isJsonObject(piece.input) ? piece.input : {};
      content.push({ type: "tool-call", ...named(piece), input, providerOptions });
    } else if (providerOptions) content.push({ type: "reasoning", text: piece.text, providerOptions });
  }
  if (content.every(({ type }) => type === "reasoning")) return [];

  const results = callsIn(pieces).map((call) => {
    const [output, following] = resultOf(call, files, view);
    return { part: { type: "tool-result" as const, ...named(call), output }, following };
  });
  const messages: Message[] = [
    { role: "assistant", content },
    { role: "tool", content: results.map(({ part }) => part) },
    { role: "user", content: results.flatMap(({ following }) => following) },
  ];
  return messages.filter((message) => message.content.length > 0);
}

export const messagesOf = ({ utterances, files }: Conversation, view: View): Message[] =>
  utterances.flatMap((utterance): Message[] => {
    if (utterance.role === "agent") return agentMessages(utterance.pieces, files, view);
    const content = utterance.parts.map((part) =>
      contentOf(files.forModel(part), view.api, view.callerFiles),
    );
    return [{ role: "user", content }];
  });

/** Many servers take only roles in turn, and a task with no answer leaves two of the caller's together. */
export function inTurns(messages: Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (last?.role !== "user" || message.role !== "user") {
      turns.push(message);
      continue;
    }
    const [end, start] = [last.content.at(-1), message.content[0]];
    const content =
      end?.type === "text" && start?.type === "text"
        ? [...last.content.slice(0, -1), text(`${end.text}\n\n${start.text}`), ...message.content.slice(1)]
        : [...last.content, ...message.content];
    turns[turns.length - 1] = { role: "user", content };
  }
  return turns;
}

/** Providers scale an image down, so its cost hardly depends on its size. */
const tokensPerImage = 1600;

/** The files in a message, as base64. */
function filesIn({ role, content }: Message): { mediaType: string; data: unknown }[] {
  if (role === "user") return content.filter((part) => part.type === "file");
  if (role !== "tool") return [];
  return content
    .flatMap((part) =>
      part.type === "tool-result" && part.output.type === "content" ? part.output.value : [],
    )
    .filter((part) => part.type === "image-data" || part.type === "file-data");
}

export const countFiles = (messages: Message[]) => messages.flatMap(filesIn).length;

/** Counted as JSON, whose punctuation stands in for the tokens that frame each message. */
export function estimateInput(messages: Message[], ...beside: unknown[]): number {
  let bytes = Buffer.byteLength(JSON.stringify([messages, ...beside]));
  let fileTokens = 0;
  for (const { mediaType, data } of messages.flatMap(filesIn)) {
    const { length } = String(data);
    bytes -= length;
    // A document is paid for by the page. Its size is all that is known here, at some 30 bytes to a token.
    fileTokens += tokensPerImage + (mediaType.startsWith("image/") ? 0 : Math.ceil(length / 40));
  }
  return fileTokens + estimateTokens(bytes);
}
