/** Reads a model's stream into text for the caller, notes for the transcript, and how it ended. */
import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import type { Json } from "@/lib/content";
import { tryParseJson } from "@/lib/json";
import type { TokenCounts } from "../../billing/account";
import type { Note, RuntimeEvent } from "../../tasks/runtime";
import { ThinkTags } from "./think-tags";

export type ReplyNote = Extract<Note, { kind: "reasoning" | "tool-call" }>;

export interface Reply {
  text: string;
  /** The tool calls, and the reasoning that has not been yielded, in the model's order. */
  notes: ReplyNote[];
  /** Even one that was cut off before it was whole. */
  hasCalls: boolean;
  ending: "finished" | "length" | "filtered";
  /** Absent if the provider reported none. */
  usage?: TokenCounts;
}

/** The SDK knows each API's own reasons. Servers that imitate one add theirs, and an unknown one is no finish. */
function endingOf({ unified, raw }: LanguageModelV3FinishReason): Reply["ending"] {
  const reason = raw ?? unified;
  if (unified === "length" || /^(length|max_tokens|model_length)$/i.test(reason)) return "length";
  if (unified === "content-filter" || /filter|sensitive|safety|refusal|prohibited/i.test(reason))
    return "filtered";
  if (/^(stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|(tool|function).(calls?|use))$/i.test(reason))
    return "finished";
  throw new Error(raw ? `It stopped with ${raw}.` : "Its stream ended before the reply did.");
}

function usageOf({ inputTokens: input, outputTokens: output, raw }: LanguageModelV3Usage): Reply["usage"] {
  const inputTokens = input.total ?? 0;
  // Some servers count reasoning in the total alone.
  const outputTokens = Math.max(output.total ?? -1, Number(raw?.total_tokens) - inputTokens || -1);
  // Some send zeros when they did not count, and no prompt has no tokens.
  if (![inputTokens, outputTokens].every(Number.isSafeInteger) || inputTokens <= 0 || outputTokens < 0)
    return undefined;
  return {
    inputTokens,
    outputTokens,
    cacheReadTokens: input.cacheRead || undefined,
    cacheWriteTokens: input.cacheWrite || undefined,
    reasoningTokens: output.reasoning || undefined,
  };
}

type ReasoningNote = Extract<Note, { kind: "reasoning" }>;

export class ReplyReader {
  /** The answer has begun, so the call is not made again. */
  hasSpoken = false;
  private text = "";
  private readonly notes: ReplyNote[] = [];
  private hasCalls = false;
  /** Where Chat Completions put the reasoning, which is what its `raw` parts say. */
  private field: string | undefined;
  private finish: Extract<LanguageModelV3StreamPart, { type: "finish" }> | undefined;
  private readonly blocks = new Map<string, ReasoningNote>();
  private readonly tags = new ThinkTags();

  constructor(
    /** Names the model, since only that one can take back what it signed. */
    private readonly source: string,
    /** False for a structured answer, which nobody sees before it is validated. */
    private readonly streamsText: boolean,
  ) {}

  *read(part: LanguageModelV3StreamPart): Generator<RuntimeEvent> {
    switch (part.type) {
      case "text-delta":
        return yield* this.say(this.tags.push(part.delta));
      case "reasoning-start": {
        const note: ReasoningNote = { kind: "reasoning", text: "" };
        this.notes.push(note);
        this.blocks.set(part.id, note);
        return this.think(part.id, "", part.providerMetadata ?? {});
      }
      case "reasoning-delta":
        return this.think(part.id, part.delta, part.providerMetadata);
      case "reasoning-end":
        return this.think(part.id, "", part.providerMetadata);
      case "tool-input-start":
        this.hasCalls = true;
        return;
      case "tool-call":
        return this.addCall(part);
      case "raw":
        this.field ??= String(part.rawValue);
        return;
      case "finish":
        this.finish = part;
        return;
      case "error":
        throw part.error;
      default:
    }
  }

  /** Throws unless the provider finished its reply. */
  *end(): Generator<RuntimeEvent, Reply> {
    const ending = endingOf(this.finish?.finishReason ?? { unified: "other", raw: undefined });
    const rest = this.tags.end();
    if (rest.trim()) yield* this.say(rest);
    this.keepTaggedThought();
    // DeepSeek wants the field back beside a call, even when it came empty.
    if (this.hasCalls && this.field && this.blocks.size === 0)
      this.notes.unshift({ kind: "reasoning", text: "", providerData: this.signed() });
    const { text, notes, hasCalls } = this;
    return { text, notes, hasCalls, ending, usage: this.finish && usageOf(this.finish.usage) };
  }

  private *say(text: string): Generator<RuntimeEvent> {
    if (!text) return;
    this.hasSpoken = true;
    this.keepTaggedThought();
    if (!this.hasCalls) for (const note of this.notes.splice(0)) yield { type: "note", note };
    this.text += text;
    if (this.streamsText) yield { type: "text", text };
  }

  private keepTaggedThought(): void {
    if (!this.tags.thought) return;
    const text = this.tags.thought.trim();
    if (text) this.notes.unshift({ kind: "reasoning", text });
    this.tags.thought = "";
  }

  private think(id: string, delta: string, metadata: SharedV3ProviderMetadata | undefined): void {
    const note = this.blocks.get(id);
    if (!note) return;
    note.text += delta;
    if (metadata) note.providerData = this.signed(metadata);
  }

  private addCall({ toolCallId, toolName, input, providerMetadata }: LanguageModelV3ToolCall): void {
    this.hasCalls = true;
    this.notes.push({
      kind: "tool-call",
      callId: toolCallId,
      tool: toolName,
      // Arguments that are not JSON stay as their text, which every tool refuses.
      input: tryParseJson(input.trim() || "{}") ?? input,
      providerData: providerMetadata && this.signed(providerMetadata),
    });
  }

  private signed(metadata?: SharedV3ProviderMetadata): Json {
    const berth = { source: this.source, ...(this.field && { field: this.field }) };
    return { ...metadata, berth } as Json;
  }
}
