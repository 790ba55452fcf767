/** Anthropic's Messages API. */
import type { JSONObject } from "@ai-sdk/provider";
import { picturesAndPdf, thinkingBudget, type SdkApi, type CallOptions, type Target } from "./api";

const cached = { providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } };

/**
 * Marks the tools and the instructions, which every task shares. A conversation that has gone on is
 * likely to go on again, so its end is marked too. A first message is not, as writing to the cache costs more.
 */
function withCacheMarks({ prompt, tools, ...options }: CallOptions): CallOptions {
  const hasSystem = prompt[0]?.role === "system";
  const hasGoneOn = prompt.some(({ role }) => role === "assistant");
  const isMarked = (index: number) =>
    (index === 0 && hasSystem) || (index === prompt.length - 1 && hasGoneOn);
  return {
    ...options,
    prompt: prompt.map((message, index) => (isMarked(index) ? { ...message, ...cached } : message)),
    tools: tools?.map((tool) => (!hasSystem && tool === tools.at(-1) ? { ...tool, ...cached } : tool)),
  };
}

const takesOnlyBudgets = /claude-(3|(sonnet|opus|haiku)-4(-[015])?(-\d{8}|@|$))/;
const leastBudget = 1024;

function thinkingOf(maxOutputTokens: number, { model, effort, quirks }: Target): [JSONObject, number] {
  if (!effort) return [{}, 0];
  if (effort === "none") return [{ thinking: { type: "disabled" } }, 0];
  if (!takesOnlyBudgets.test(model) && !quirks.has("thinking-budget")) {
    const thinking = { type: "adaptive", display: "summarized" };
    return [{ thinking, effort: effort === "minimal" ? "low" : effort }, 0];
  }
  // With a budget, a turn that is under way can go on thinking only from its own signed blocks.
  if (maxOutputTokens <= leastBudget || quirks.has("stale-reasoning")) return [{}, 0];
  const budgetTokens = Math.max(leastBudget, thinkingBudget(effort, maxOutputTokens));
  return [{ thinking: { type: "enabled", budgetTokens } }, budgetTokens];
}

export const anthropic: SdkApi = {
  name: "anthropic",
  fileTypes: picturesAndPdf,
  hasFilesInResults: true,
  load: async (access, model) => (await import("@ai-sdk/anthropic")).createAnthropic(access)(model),
  shape(options, target) {
    const [thinking, budget] = thinkingOf(options.maxOutputTokens, target);
    return {
      ...(target.quirks.has("no-cache") ? options : withCacheMarks(options)),
      // The SDK adds the budget to this.
      maxOutputTokens: options.maxOutputTokens - budget,
      // Before native formats, the SDK forces a tool call, which a thinking model refuses.
      responseFormat: budget ? undefined : options.responseFormat,
      providerOptions: { anthropic: thinking },
    };
  },
};
