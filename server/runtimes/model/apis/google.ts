/** The Gemini API. */
import type { JSONSchema7 } from "@ai-sdk/provider";
import { thinkingBudget, type SdkApi, type Target } from "./api";

/** Gemini takes a part of OpenAPI: one type to a schema, nothing beside `anyOf`, and only strings in an `enum`. */
function narrow(schema: JSONSchema7): JSONSchema7 {
  const { type = "string", anyOf, enum: values, format, items, properties, required, description } = schema;
  if (anyOf) return { description, anyOf: anyOf.map((each) => narrow(each as JSONSchema7)) };
  if (Array.isArray(type)) {
    const each = type.map((one) => narrow({ ...schema, type: one, description: undefined }));
    return { description, anyOf: each };
  }

  const strings = values?.filter((value) => typeof value === "string") ?? [];
  const isListed = type === "string" && strings.length > 0 && !strings.includes("");
  const hints = [description, values && !isListed && `One of ${JSON.stringify(values)}.`];
  const isFormatTaken = type === "string" && format === "date-time";
  if (format && !isFormatTaken) hints.push(`(format: ${format})`);
  return {
    type,
    description: hints.filter(Boolean).join(" "),
    ...(isListed && { enum: strings }),
    ...(isFormatTaken && { format }),
    ...(type === "array" && { items: narrow(items as JSONSchema7) }),
    ...(type === "object" && {
      required,
      properties: Object.fromEntries(
        Object.entries(properties ?? {}).map(([name, each]) => [name, narrow(each as JSONSchema7)]),
      ),
    }),
  };
}

const levels = { none: "minimal", xhigh: "high", max: "high" } as Record<string, string>;
const neverThinks = /gemini-(1|2\.0)|gemma/;
const mostBudget = 24_576;

function thinkingOf(maxOutputTokens: number, { model, effort, quirks }: Target) {
  if (quirks.has("no-effort") || neverThinks.test(model)) return undefined;
  if (!effort) return { includeThoughts: true };
  if (!model.includes("gemini-2") && !quirks.has("thinking-budget"))
    return { includeThoughts: true, thinkingLevel: levels[effort] ?? effort };
  if (effort === "none") return { thinkingBudget: 0 };
  const budget = Math.min(mostBudget, Math.max(512, thinkingBudget(effort, maxOutputTokens)));
  return { includeThoughts: true, thinkingBudget: budget };
}

export const google: SdkApi = {
  name: "google",
  fileTypes: ["png", "jpeg", "webp", "heic", "heif"]
    .map((each) => `image/${each}`)
    .concat("application/pdf", "audio/*", "video/*"),
  // Gemini 3 takes pictures there but no audio, and earlier models take neither.
  hasFilesInResults: false,
  load: async (access, model) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(access)(model),
  shape: (options, target) => ({
    ...options,
    tools: options.tools?.map((tool) =>
      tool.type === "function" ? { ...tool, inputSchema: narrow(tool.inputSchema) } : tool,
    ),
    providerOptions: { google: { thinkingConfig: thinkingOf(options.maxOutputTokens, target) } },
  }),
};
