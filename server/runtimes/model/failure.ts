/** Reads what went wrong with a model call. Providers share no error codes, so much of it goes by their words. */
import { APICallError } from "@ai-sdk/provider";
import { z } from "zod";
import { tryParseJson } from "@/lib/json";
import { describeError } from "../../core/errors";
import { upstreamError } from "../upstream-error";
import type { Provider } from "./providers";

export interface Failure {
  kind:
    | "too-long"
    | "filtered"
    /** The request itself is at fault, so the same one would fail again. */
    | "refused"
    | "rate-limited"
    | "overloaded"
    | "unreachable"
    | "other";
  status?: number;
  /** What the provider said. */
  message: string;
  /** That, with its code and the parameter that it names. */
  words: string;
  retryAfterMs?: number;
}

/** The caller's content is why there is no answer. The message is for the caller, and `detail` for the owner. */
export class ContentRefused extends Error {
  constructor(
    message: string,
    readonly detail?: string,
  ) {
    super(message);
  }
}

const tooLong =
  /context.(length|window|size|limit)|maximum prompt length|(prompt|input) (is )?too (long|large)|input token count|too many (input )?tokens|request.too.large|token limit|maximum model length|max_new_tokens. must be|range of input length|reduce the length/i;
const filtered =
  /content.?(filter|policy|management policy|exists risk)|ResponsibleAI|usage polic|invalid_prompt|data_?inspection|was flagged/i;
const outOfCredit = /insufficient.(quota|balance)|credit balance/i;
const noTools =
  /(support|with|requires?).{0,30}\b(tools?|function.calling)\b|tools? (param|choice|use|calling)/i;
export const aboutFiles =
  /image|picture|vision|multi.?modal|mmproj|pdf|\bfiles?\b|file_data|document|audio|media.type|mime|content(\[\])?.type/i;
/** llama.cpp and Ollama answer 500 to what they cannot take. */
const refusedByServer =
  /(not supported|unsupported|must alternate|requires --|missing data required|failed to (load|process|decode) (image|inputs))/i;

const scalar = z.union([z.string(), z.number()]).optional().catch(undefined);
const details = z.object({
  message: z.string(),
  type: scalar,
  code: scalar,
  param: scalar,
  statusCode: scalar,
});
const errorBody = z.union([z.object({ error: details }).transform(({ error }) => error), details]);

/** An error inside a stream has no status of its own. */
function statusIn({ statusCode, code, type, message }: z.infer<typeof details>): number | undefined {
  const stated = Number(statusCode ?? code);
  if (stated >= 400 && stated < 600) return stated;
  const words = [type, code, message].join(" ");
  if (/rate.?limit|too.many.requests/i.test(words)) return 429;
  if (/overload|server.?error|api_error|unavailable|capacity/i.test(words)) return 503;
  return /invalid|bad.?request/i.test(words) ? 400 : undefined;
}

function kindOf(status: number | undefined, words: string): Failure["kind"] {
  if (status === 401 || outOfCredit.test(words)) return "other";
  if (status === 429 && !/request too large/i.test(words)) return "rate-limited";
  if (status === 413 || tooLong.test(words)) return "too-long";
  if (filtered.test(words)) return "filtered";
  if (status === undefined) return "other";
  if (status >= 500) return refusedByServer.test(words) ? "refused" : "overloaded";
  if (status === 408 || status === 409) return "overloaded";
  return status >= 400 ? "refused" : "other";
}

function retryAfterMs({ "retry-after": after = "", "retry-after-ms": ms }: Record<string, string> = {}) {
  return Number(ms) || Number(after) * 1000 || Date.parse(after) - Date.now() || undefined;
}

export function readFailure(error: unknown): Failure {
  const call = APICallError.isInstance(error) ? error : undefined;
  if (error instanceof Error && !(call?.statusCode && call.statusCode >= 300)) {
    const message = describeError(error);
    const isUnreachable = call?.isRetryable && !call.statusCode;
    // The SDK itself refuses a few things, such as a schema that Gemini has no form for.
    const isRefused = error.name === "AI_UnsupportedFunctionalityError";
    return { kind: isUnreachable ? "unreachable" : isRefused ? "refused" : "other", message, words: message };
  }
  const body = call ? call.responseBody : JSON.stringify(error);
  const said = errorBody.safeParse(tryParseJson(body ?? "")).data;
  const message = (said?.message ?? (body || call?.message) ?? "").slice(0, 4000);
  const status = call?.statusCode ?? statusIn(said ?? { message });
  const words = [message, said?.code, said?.type, said?.param].join(" ");
  const kind = kindOf(status, words);
  return { kind, status, message, words, retryAfterMs: retryAfterMs(call?.responseHeaders) };
}

/** The window, if a refusal for length states it. */
export function statedWindow({ words }: Failure): number | undefined {
  const stated =
    /> (\d[\d,]*)|(\d[\d,]*) maximum|(?:context (?:length|size|window)|tokens allowed)(?: is| of| only)* \(?(\d[\d,]*)/i;
  const tokens = Number(stated.exec(words)?.slice(1).join("").replaceAll(",", ""));
  return tokens >= 256 ? tokens : undefined;
}

function adviceOn({ kind, status, words }: Failure): string {
  if (outOfCredit.test(words)) return "Add credit to the provider's account.";
  if (/v1\/responses|responses api/i.test(words))
    return "Use a provider of the kind openai or azure, with its API (api) set to the one that this model takes: responses or chat.";
  if (status === 401 || status === 403) return "Check the API key, and that it may use this model.";
  if (status === 404) return "Check the model's name, and the base URL, which usually ends in /v1.";
  if (kind === "unreachable") return "Check the base URL, and that the server is running.";
  if (kind === "rate-limited") return "Try again later, or raise the account's rate limit.";
  if (kind !== "refused") return "";
  if (/effort|thinking/i.test(words))
    return "Choose another reasoning effort (reasoningEffort), or leave it unset.";
  if (/max.?(output|completion)?.?tokens/i.test(words)) return "Lower the agent's maxOutputTokens.";
  if (noTools.test(words))
    return "Choose a model that can call tools, or switch off askCaller and mayReject and remove the agent's tools.";
  return /model/i.test(words) ? "Check the model's name." : "";
}

/** For the owner: what the provider said, and what to change. */
export function explain({ name, apiKey }: Provider, failure: Failure) {
  const what = failure.status ? `answered ${failure.status}` : "failed";
  const error = upstreamError(`The provider ${name} ${what}`, failure.message, [apiKey]);
  const advice = adviceOn(failure);
  if (advice) error.message = `${error.message.replace(/\.?\s*$/, ".")} ${advice}`;
  return error;
}
