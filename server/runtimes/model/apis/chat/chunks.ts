/** Reads a reply's chunks into the parts that the SDK gives for the other APIs. */
import type { LanguageModelV3FinishReason, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { StreamingToolCallTracker } from "@ai-sdk/provider-utils";
import { z } from "zod";
import { isJsonObject, tryParseJson } from "@/lib/json";

const text = z.string().nullish();
const count = z.number().nullish();

/** Mistral sends its reasoning as a piece of the content. */
const piece = z.object({ type: z.string(), text, thinking: z.array(z.object({ text })).catch([]) });

const callDelta = z.object({
  index: count,
  id: text,
  function: z.object({ name: text, arguments: text }).nullish(),
  extra_content: z.object({ google: z.object({ thought_signature: text }).nullish() }).nullish(),
});

const delta = z.object({
  content: z.union([text, z.array(piece)]).optional(),
  refusal: z.unknown().optional(),
  reasoning_content: text,
  reasoning: text,
  tool_calls: z.array(callDelta).nullish(),
});

const usage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
});

const chunk = z.object({
  choices: z.array(z.object({ delta: delta.nullish(), finish_reason: text })).nullish(),
  usage: usage.nullish(),
});

type CallDelta = z.infer<typeof callDelta>;

function signatureOf({ extra_content }: CallDelta) {
  const thoughtSignature = extra_content?.google?.thought_signature;
  return thoughtSignature ? { openaiCompatible: { thoughtSignature } } : undefined;
}

export class ChunkReader {
  private parts: LanguageModelV3StreamPart[] = [];
  private isThinking = false;
  private hasRefused = false;
  private finishReason: string | undefined;
  private usage: z.infer<typeof usage> | undefined;
  private calls: StreamingToolCallTracker<CallDelta> | undefined;
  /** By their index, the calls that have begun. One is kept here until its name comes, which may be late. */
  private readonly begun = new Map<number, CallDelta | "named">();

  /** What has been read since the last time. */
  take(): LanguageModelV3StreamPart[] {
    return this.parts.splice(0);
  }

  read(data: string): void {
    const json = tryParseJson(data);
    if (isJsonObject(json) && json.error) return this.fail(json.error);
    const { data: read } = chunk.safeParse(json);
    if (!read || !(read.choices ?? read.usage))
      return this.fail(new Error(`It sent what is no chunk of a chat completion: ${data.slice(0, 500)}`));
    const [choice] = read.choices ?? [];
    this.usage = read.usage ?? this.usage;
    this.finishReason = choice?.finish_reason || this.finishReason;
    if (choice?.delta) this.readDelta(choice.delta);
  }

  end(): void {
    if ([...this.begun.values()].some((call) => call !== "named"))
      return this.fail(new Error("It called a tool without naming it."));
    this.calls?.flush();
    const { finishReason: raw, usage } = this;
    const unified: LanguageModelV3FinishReason["unified"] =
      this.hasRefused && raw === "stop" ? "content-filter" : "other";
    this.parts.push({
      type: "finish",
      finishReason: { unified, raw },
      usage: {
        inputTokens: {
          total: usage?.prompt_tokens ?? undefined,
          cacheRead: usage?.prompt_tokens_details?.cached_tokens ?? undefined,
          cacheWrite: undefined,
          noCache: undefined,
        },
        outputTokens: {
          total: usage?.completion_tokens ?? 0,
          reasoning: usage?.completion_tokens_details?.reasoning_tokens ?? undefined,
          text: undefined,
        },
        raw: { total_tokens: usage?.total_tokens },
      },
    });
  }

  private readDelta(given: z.infer<typeof delta>): void {
    for (const field of ["reasoning_content", "reasoning"] as const) {
      if (typeof given[field] !== "string") continue;
      // Even when it is empty, since some servers want the field back.
      this.parts.push({ type: "raw", rawValue: field });
      this.think(given[field]);
      break;
    }
    const { content, refusal, tool_calls: calls } = given;
    if (!Array.isArray(content)) this.say(content);
    else for (const each of content) this.readPiece(each);
    if (typeof refusal === "string" && refusal) {
      this.hasRefused = true;
      this.say(refusal);
    }
    for (const call of calls ?? []) this.addToCall(call);
  }

  private readPiece({ type, text, thinking }: z.infer<typeof piece>): void {
    if (type === "text") this.say(text);
    if (type === "thinking") for (const thought of thinking) this.think(thought.text);
  }

  private think(delta: string | null | undefined): void {
    if (!delta) return;
    if (!this.isThinking) this.parts.push({ type: "reasoning-start", id: "" });
    this.isThinking = true;
    this.parts.push({ type: "reasoning-delta", id: "", delta });
  }

  private say(delta: string | null | undefined): void {
    if (!delta) return;
    this.isThinking = false;
    this.parts.push({ type: "text-delta", id: "", delta });
  }

  private addToCall(given: CallDelta): void {
    this.isThinking = false;
    this.calls ??= new StreamingToolCallTracker<CallDelta>(
      { enqueue: (part) => void (part && this.parts.push(part)) },
      { extractMetadata: signatureOf, buildToolCallProviderMetadata: (metadata) => metadata },
    );
    const { index } = given;
    const earlier = index == null ? "named" : this.begun.get(index);
    if (index == null || earlier === "named") return this.calls.processDelta(given);

    const name = given.function?.name;
    const call = {
      index,
      id: earlier?.id ?? given.id,
      function: { name, arguments: (earlier?.function?.arguments ?? "") + (given.function?.arguments ?? "") },
      extra_content: earlier?.extra_content ?? given.extra_content,
    };
    this.begun.set(index, name ? "named" : call);
    if (name) this.calls.processDelta(call);
  }

  private fail(error: unknown): void {
    this.parts.push({ type: "error", error });
  }
}
