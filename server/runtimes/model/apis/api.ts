import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { ModelRuntimeSpec } from "@/lib/contracts/agent-spec";
import type { Post } from "../../../core/outbound";
import type { Quirks } from "../quirks";

export type Effort = NonNullable<ModelRuntimeSpec["reasoningEffort"]>;

/** The URL and the key are always given, or the SDK would take the operator's own from the environment. */
export interface Access {
  baseURL: string;
  apiKey: string;
  headers: Record<string, string>;
  fetch: typeof fetch;
  post: Post;
}

/** A model call before any API's habits are applied to it. */
export type CallOptions = LanguageModelV3CallOptions & { maxOutputTokens: number };

export interface Target {
  model: string;
  effort: Effort | undefined;
  quirks: Quirks;
}

export interface Sending {
  headers: Record<string, string>;
  abortSignal: AbortSignal;
}

/** As much of the SDK's model as Berth uses. */
export interface Model<Request = object> {
  doStream(request: Request & Sending): PromiseLike<{ stream: AsyncIterable<LanguageModelV3StreamPart> }>;
}

/** One wire format, and what is particular to it. */
export interface Api<Request = object> {
  name: "chat" | "responses" | "anthropic" | "google";
  /** The media types of the files that it can carry. A model may still refuse them. */
  fileTypes: readonly string[];
  /** Whether a tool's result can hold files. Otherwise they follow it in a message. */
  hasFilesInResults: boolean;
  /** Each package is loaded on first use, to keep the start light. */
  load(access: Access, model: string): Promise<Model<Request>>;
  shape(options: CallOptions, target: Target): Request;
}

export type SdkApi = Api<LanguageModelV3CallOptions>;

export const picturesAndPdf = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

const shares = { none: 0, minimal: 0.1, low: 0.25, medium: 0.5, high: 0.7, xhigh: 0.8, max: 0.9 };

/** For models that take a number of tokens to think with. It is a part of the output, which the hold covers. */
export const thinkingBudget = (effort: Effort, maxOutputTokens: number) =>
  Math.floor(shares[effort] * maxOutputTokens);
