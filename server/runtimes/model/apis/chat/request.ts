import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultPart,
} from "@ai-sdk/provider";
import type { Quirks } from "../../quirks";
import type { CallOptions, Target } from "../api";

type Message = LanguageModelV3Message;

/** Gemini's word for a call that another model made. */
const noSignature = "skip_thought_signature_validator";

function userPart(part: LanguageModelV3TextPart | LanguageModelV3FilePart) {
  if (part.type === "text") return { type: "text", text: part.text };
  const { mediaType, data, filename = "document.pdf" } = part;
  if (mediaType.startsWith("audio/"))
    return { type: "input_audio", input_audio: { data, format: mediaType === "audio/wav" ? "wav" : "mp3" } };
  const url = `data:${mediaType};base64,${data}`;
  return mediaType === "application/pdf"
    ? { type: "file", file: { filename, file_data: url } }
    : { type: "image_url", image_url: { url } };
}

function toolCall(part: LanguageModelV3ToolCallPart, quirks: Quirks) {
  const signature =
    part.providerOptions?.openaiCompatible?.thoughtSignature ??
    (quirks.has("wants-signatures") ? noSignature : undefined);
  return {
    id: part.toolCallId,
    type: "function",
    function: { name: part.toolName, arguments: JSON.stringify(part.input) },
    extra_content: signature && { google: { thought_signature: signature } },
  };
}

/** Reasoning goes back in the field that it came in. What came inside the text does not go back. */
function assistantMessage({ content }: Extract<Message, { role: "assistant" }>, quirks: Quirks) {
  const reasoning: Record<string, string> = quirks.has("wants-reasoning") ? { reasoning_content: "" } : {};
  const calls = [];
  let text = "";
  for (const part of content) {
    if (part.type === "text") text += part.text;
    if (part.type === "tool-call") calls.push(toolCall(part, quirks));
    const field = part.providerOptions?.berth?.field;
    if (part.type === "reasoning" && typeof field === "string" && !quirks.has("no-reasoning"))
      reasoning[field] = (reasoning[field] ?? "") + part.text;
  }
  const said = calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text };
  return { role: "assistant", ...said, ...reasoning };
}

function toolMessage({ toolCallId, output }: LanguageModelV3ToolResultPart) {
  const value = "value" in output ? output.value : null;
  const content = typeof value === "string" ? value : JSON.stringify(value);
  return { role: "tool", tool_call_id: toolCallId, content };
}

function written(message: Message, quirks: Quirks): object | object[] {
  if (message.role === "system") return { role: "system", content: message.content };
  if (message.role === "assistant") return assistantMessage(message, quirks);
  if (message.role === "tool")
    return message.content.filter((part) => part.type === "tool-result").map(toolMessage);
  const [first, second] = message.content;
  // Some servers take a message only as a string.
  return {
    role: "user",
    content: first?.type === "text" && !second ? first.text : message.content.map(userPart),
  };
}

/** For chat templates that take no system message, or no user's message straight after a tool's. */
function forTemplate(prompt: Message[], quirks: Quirks): Message[] {
  const [first, second, ...rest] = prompt;
  if (quirks.has("no-system") && first?.role === "system" && second?.role === "user")
    prompt = [{ ...second, content: [{ type: "text", text: first.content }, ...second.content] }, ...rest];
  if (!quirks.has("strict-turns")) return prompt;
  return prompt.flatMap((message, index): Message[] =>
    message.role === "user" && prompt[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: [{ type: "text", text: "OK." }] }, message]
      : [message],
  );
}

function toolFields({ tools = [], toolChoice: choice }: CallOptions) {
  const functions = tools.filter((tool) => tool.type === "function");
  if (functions.length === 0) return undefined;
  return {
    tools: functions.map(({ name, description, inputSchema: parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    })),
    tool_choice:
      choice?.type === "tool" ? { type: "function", function: { name: choice.toolName } } : choice?.type,
  };
}

function formatOf({ responseFormat: format }: CallOptions) {
  if (format?.type !== "json") return undefined;
  if (!format.schema) return { type: "json_object" };
  // Strict mode refuses a schema with an optional property, and the answer is validated anyway.
  return { type: "json_schema", json_schema: { name: "response", schema: format.schema, strict: false } };
}

export const bodyOf = (options: CallOptions, { model, effort, quirks }: Target) => ({
  model,
  messages: forTemplate(options.prompt, quirks).flatMap((message) => written(message, quirks)),
  ...toolFields(options),
  response_format: formatOf(options),
  [quirks.has("max-completion-tokens") ? "max_completion_tokens" : "max_tokens"]: options.maxOutputTokens,
  temperature: options.temperature,
  stop: options.stopSequences,
  reasoning_effort: effort,
  store: quirks.has("no-store") ? undefined : false,
  stream: true,
  stream_options: quirks.has("no-stream-options") ? undefined : { include_usage: true },
});
