/** Chat Completions, as OpenAI, Azure and the servers that imitate them speak it. */
import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { Quirks } from "../quirks";
import { picturesAndPdf, type Api } from "./api";

/** Gemini's word for a call that another model made. */
const noSignature = "skip_thought_signature_validator";

/** Reasoning goes back in the field that it came in. What came inside the text does not go back. */
function withReasoning(message: LanguageModelV3Message, quirks: Quirks): LanguageModelV3Message {
  if (message.role !== "assistant") return message;
  const fields: Record<string, string> = quirks.has("wants-reasoning") ? { reasoning_content: "" } : {};
  const content: typeof message.content = [];
  for (const part of message.content) {
    if (part.type === "reasoning") {
      const field = part.providerOptions?.berth?.field;
      if (typeof field === "string" && !quirks.has("no-reasoning"))
        fields[field] = (fields[field] ?? "") + part.text;
    } else if (part.type === "tool-call") {
      // The SDK writes the signature under one key, and reads it from another.
      const thoughtSignature =
        part.providerOptions?.openaiCompatible?.thoughtSignature ??
        (quirks.has("wants-signatures") ? noSignature : undefined);
      content.push({ ...part, providerOptions: { google: { thoughtSignature } } });
    } else content.push(part);
  }
  return { ...message, content, providerOptions: { openaiCompatible: fields } };
}

/** For chat templates that take no system message, or no user's message straight after a tool's. */
function forTemplate(prompt: LanguageModelV3Message[], quirks: Quirks): LanguageModelV3Message[] {
  const [first, second, ...rest] = prompt;
  if (quirks.has("no-system") && first?.role === "system" && second?.role === "user")
    prompt = [{ ...second, content: [{ type: "text", text: first.content }, ...second.content] }, ...rest];
  if (!quirks.has("strict-turns")) return prompt;
  return prompt.flatMap((message, index): LanguageModelV3Message[] =>
    message.role === "user" && prompt[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: [{ type: "text", text: "OK." }] }, message]
      : [message],
  );
}

export const chat: Api = {
  name: "chat",
  fileTypes: [...picturesAndPdf, "image/*", "audio/wav", "audio/mpeg", "audio/mp3"],
  hasFilesInResults: false,
  async load(access, model, quirks) {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    const features = { includeUsage: !quirks.has("no-stream-options"), supportsStructuredOutputs: true };
    return createOpenAICompatible({ name: "openaiCompatible", ...access, ...features }).chatModel(model);
  },
  shape({ prompt, maxOutputTokens, ...options }, { effort, quirks }) {
    const isRenamed = quirks.has("max-completion-tokens");
    return {
      ...options,
      prompt: forTemplate(prompt, quirks).map((message) => withReasoning(message, quirks)),
      maxOutputTokens: isRenamed ? undefined : maxOutputTokens,
      // Only a raw chunk shows which field the reasoning came in.
      includeRawChunks: true,
      providerOptions: {
        openaiCompatible: {
          // Strict mode refuses a schema with an optional property, and the answer is validated anyway.
          strictJsonSchema: false,
          reasoningEffort: effort,
          max_completion_tokens: isRenamed ? maxOutputTokens : undefined,
          store: quirks.has("no-store") ? undefined : false,
        },
      },
    };
  },
};
