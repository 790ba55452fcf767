/** OpenAI's Responses API. Nothing is stored there, so reasoning comes encrypted, and is sent back whole. */
import { picturesAndPdf, type SdkApi } from "./api";

/** Any other name may be a reasoning model's, since an owner can choose it. */
const neverReasons = /^(ft:)?(chat)?gpt-[34]/;

export const responses: SdkApi = {
  name: "responses",
  fileTypes: picturesAndPdf,
  hasFilesInResults: true,
  load: async (access, model) => (await import("@ai-sdk/openai")).createOpenAI(access).responses(model),
  shape(options, { model, effort, quirks }) {
    const mayReason = !quirks.has("no-effort") && (effort !== undefined || !neverReasons.test(model));
    const reasoning = {
      forceReasoning: effort && true,
      reasoningEffort: effort,
      reasoningSummary: quirks.has("no-summary") ? undefined : "auto",
      include: ["reasoning.encrypted_content"],
    };
    return {
      ...options,
      // The least that the API takes.
      maxOutputTokens: Math.max(16, options.maxOutputTokens),
      // Left out, `strict` is on here, and makes the model fill in every optional argument.
      tools: options.tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: {
        openai: {
          store: false,
          strictJsonSchema: false,
          ...(mayReason ? reasoning : { forceReasoning: false }),
        },
      },
    };
  },
};
