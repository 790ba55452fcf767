import { setTimeout as sleep } from "node:timers/promises";
import type { Part } from "@/lib/content";
import { startDeadline } from "../../core/deadline";
import type { RuntimeEvent } from "../../tasks/runtime";
import { isFile } from "../files";
import { startCall } from "../tracing";
import type { Api } from "./apis/api";
import { aboutFiles, ContentRefused, explain, readFailure, statedWindow, type Failure } from "./failure";
import { canCarry, nameOfFile } from "./prompt";
import type { Provider } from "./providers";
import { quirkShownBy, recall, refusesApi, remember, type Quirk } from "./quirks";
import { ReplyReader, type Reply } from "./reply";
import { ModelRequest, type Sources } from "./request";
import { Retries } from "./retry";

const reasons = {
  blank: "The message is empty. Send some text or a file.",
  filtered: "The model's content filter refused this request. Reword it, or leave out what it may object to.",
  tooLong: "This is too long for the agent's model. Send less text, or fewer or smaller files.",
  files: (files: Part[]) =>
    `The agent's model cannot take the file ${files.map(nameOfFile).join(" or ")}. Send what it holds as text, or in another format.`,
};

/** One model call: its request is fitted, mended and sent again until the provider takes it or never will. */
export class ModelCall {
  private readonly request: ModelRequest;
  private readonly quirks: Set<Quirk>;
  private readonly key: string;
  private statedWindow: number | undefined;
  /** A refusal that may be about the caller's files, while the request is tried without them. */
  private suspected: Failure | undefined;
  /** The provider has begun a reply, and so may charge for it. */
  private wasTaken = false;

  /** Throws ContentRefused for what can be seen to be of no use without asking. */
  constructor(
    private readonly provider: Provider,
    private readonly sources: Sources,
  ) {
    const { model, contextTokens } = sources.spec;
    this.key = `${provider.key} ${model}`;
    const lessons = recall(this.key);
    this.quirks = new Set(lessons?.quirks ?? provider.quirksOf(model));
    this.statedWindow = lessons?.contextTokens;
    this.request = new ModelRequest(sources, () => ({
      api: this.api,
      source: this.source,
      quirks: this.quirks,
    }));

    if (!sources.conversation.hasRequest) throw new ContentRefused(reasons.blank);
    const unfit = this.callersFiles.filter((file) => !canCarry(this.api, file));
    if (unfit.length > 0) throw new ContentRefused(reasons.files(unfit));
    if (this.window) this.request.fit(this.window);
    // A server such as Ollama cuts a long prompt in silence, so the owner's figure is held to here.
    if (contextTokens && this.inputTokens > contextTokens) throw this.tooLong();
  }

  /** An estimate. The request can only get smaller. */
  get inputTokens(): number {
    return this.request.inputTokens;
  }

  /** Yields the text as it comes, after the reasoning before it. Throws unless the provider finished its reply. */
  async *run(signal: AbortSignal, retries = new Retries(true)): AsyncGenerator<RuntimeEvent, Reply> {
    const { model, outputSchema } = this.sources.spec;
    const { span, headers, fail } = startCall(`chat ${model}`, {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": this.provider.kind,
      "gen_ai.request.model": model,
    });
    try {
      for (;;) {
        const reader = new ReplyReader(this.source, !outputSchema);
        try {
          const reply = yield* this.send(reader, headers, signal);
          remember(this.key, { quirks: [...this.quirks], contextTokens: this.statedWindow });
          span.setAttributes({
            "gen_ai.usage.input_tokens": reply.usage?.inputTokens,
            "gen_ai.usage.output_tokens": reply.usage?.outputTokens,
          });
          return reply;
        } catch (error) {
          signal.throwIfAborted();
          if (error instanceof ContentRefused) throw error;
          const failure = readFailure(error);
          if (failure.kind === "filtered") throw this.refused(reasons.filtered, failure);
          if (reader.hasSpoken) throw explain(this.provider, failure);
          if (this.mend(failure)) continue;
          const delay = retries.delayAfter(failure);
          if (delay === undefined) throw explain(this.provider, failure);
          await sleep(delay, undefined, { signal });
        }
      }
    } catch (error) {
      if (signal.aborted) throw error;
      fail(error);
      if (!this.wasTaken) yield { type: "usage", inputTokens: 0, outputTokens: 0 };
      throw error;
    } finally {
      span.end();
    }
  }

  /** For a caller that wants only the whole of it. */
  async reply(signal: AbortSignal, retries?: Retries): Promise<Reply> {
    const events = this.run(signal, retries);
    for (;;) {
      const { done, value } = await events.next();
      if (done) return value;
    }
  }

  private async *send(reader: ReplyReader, headers: Record<string, string>, signal: AbortSignal) {
    const { api, quirks, provider } = this;
    const { model, reasoningEffort } = this.sources.spec;
    const effort = quirks.has("no-effort") ? undefined : reasoningEffort;
    const options = api.shape(this.request.options, { model, effort, quirks });
    const languageModel = await provider.model(api, model);
    const silence = startDeadline(provider.idleMs, signal);
    try {
      const { stream } = await languageModel.doStream({ ...options, headers, abortSignal: silence.signal });
      this.wasTaken = true;
      for await (const part of stream) {
        if (this.suspected && /delta|finish/.test(part.type))
          throw this.refused(reasons.files(this.callersFiles), this.suspected);
        // Pings and empty chunks keep a connection open, but are no sign of work.
        if (part.type !== "raw") silence.extend();
        yield* reader.read(part);
      }
      return yield* reader.end();
    } catch (error) {
      if (!silence.signal.aborted) throw error;
      // eslint-disable-next-line preserve-caught-error -- The abort says nothing more.
      throw new Error(`It said nothing for ${provider.idleMs / 1000} seconds (BERTH_MODEL_IDLE_SECONDS).`);
    } finally {
      silence.clear();
    }
  }

  /** Changes the request so that it may be taken, and returns whether it did. Throws if the caller has to. */
  private mend(failure: Failure): boolean {
    if (failure.kind === "too-long") return this.makeRoom(failure);
    const mayFallBack = this.provider.fallbackApi && !this.quirks.has("fallback-api");
    const quirk =
      (failure.kind === "refused" && quirkShownBy(failure, this.api, this.quirks)) ||
      (mayFallBack && refusesApi(failure) && "fallback-api");
    if (!quirk) return this.dropFiles(failure);
    this.quirks.add(quirk);
    return true;
  }

  /** A refusal that nothing else explains may be about the request's files, whatever its words. */
  private dropFiles(failure: Failure): boolean {
    const namesFiles = aboutFiles.test(failure.words);
    const mayBeFiles = namesFiles || [400, 415, 422].includes(failure.status ?? 0);
    if (failure.kind !== "refused" || !mayBeFiles) return false;
    if (this.request.dropOthersFiles()) return true;
    if (!this.request.dropCallersFiles()) return false;
    if (namesFiles) throw this.refused(reasons.files(this.callersFiles), failure);
    this.suspected = failure;
    return true;
  }

  private makeRoom(failure: Failure): true {
    const known = this.window;
    this.statedWindow = statedWindow(failure) ?? this.statedWindow;
    const { request, window } = this;
    const countsOutput = /completion|output|max_(new_)?tokens/i.test(failure.words);
    if (window && window !== known && request.fit(window)) return true;
    if (request.shrink() || (countsOutput && request.lowerOutput())) return true;
    throw this.tooLong(failure);
  }

  private tooLong(failure?: Failure): Error {
    const { window = Infinity } = this;
    if (this.request.ownersTokens < window) return this.refused(reasons.tooLong, failure);
    return new Error(
      `The agent's instructions and tools alone fill the model's window of ${window} tokens. Shorten them, or use a larger window (contextTokens).`,
    );
  }

  private refused(reason: string, failure?: Failure): ContentRefused {
    return new ContentRefused(reason, failure && explain(this.provider, failure).message);
  }

  private get api(): Api {
    return (this.quirks.has("fallback-api") && this.provider.fallbackApi) || this.provider.api;
  }

  private get source(): string {
    return `${this.api.name} ${this.provider.host} ${this.sources.spec.model}`;
  }

  private get window(): number | undefined {
    const least = Math.min(this.sources.spec.contextTokens ?? Infinity, this.statedWindow ?? Infinity);
    return Number.isFinite(least) ? least : undefined;
  }

  private get callersFiles(): Part[] {
    const { callerParts, files } = this.sources.conversation;
    return callerParts
      .filter(isFile)
      .map((part) => files.forModel(part))
      .filter(({ raw }) => raw !== undefined);
  }
}
