/** The author's side: runs a module against the protocol, and knows nothing else of the server. */
import { z } from "zod";
import type { JsonObject } from "@/lib/content";
import { parse } from "../../core/errors";
import type { Outcome, RuntimeEvent, TranscriptEntry } from "../../tasks/runtime";
import { checkYielded, isOutcome } from "./check-event";
import { createTurn, type Session } from "./create-turn";
import { Link, never, Rejection } from "./link";
import { describeThrown, lineOfYield } from "./locate";
import type { Run, RunStart } from "./protocol";
import { Replay } from "./replay";
import type { AgentModule } from "./turn";

export function parseOptions({ options: schema }: AgentModule, options: JsonObject = {}): unknown {
  if (!schema) return options;
  // Nested as in an agent's spec, so that an error names the field as the owner sent it.
  const spec = z.object({ runtime: z.object({ options: schema }) });
  return parse(spec, { runtime: { options } }).runtime.options;
}

async function* answerOf(returned: PromiseLike<unknown>) {
  const text = await returned;
  if (text === undefined) return;
  if (typeof text !== "string")
    throw new Error("An async run must return its answer as a string, or nothing.");
  yield { type: "text", text };
}

/** One call of a module's `run`. */
class ModuleRun implements Session {
  readonly link: Link;
  readonly replay: Replay;
  /** What it threw, for a test to show whole. */
  thrown: unknown;
  /** The `once` and model calls under way. A step does not end before they are stored. */
  private readonly busy = new Set<Promise<unknown>>();
  private hasWorked = false;
  private hasContinued = false;
  private isEnding = false;
  /** A sleep that was cut short, for as long as the module has done nothing since it passed it. */
  private cutShort: Outcome | undefined;
  private readonly startedAt = new Date().toISOString();

  constructor(
    readonly start: RunStart,
    readonly signal: AbortSignal,
    private readonly file?: string,
  ) {
    this.link = new Link(signal);
    this.replay = new Replay(start);
  }

  async run(module: AgentModule): Promise<void> {
    const abort = () => this.link.abort();
    this.signal.addEventListener("abort", abort);
    try {
      this.signal.throwIfAborted();
      const events = module.run(createTurn(this, parseOptions(module, this.start.options)));
      for await (const yielded of "then" in events ? answerOf(events) : events) {
        const event = checkYielded(yielded, () => lineOfYield(events, this.file));
        await this.handle(event);
        if (this.link.messages.isClosed) return;
      }
      // `return yield` a sleep means "not before then", even after a message.
      await this.end(this.cutShort);
    } catch (error) {
      this.thrown = error;
      if (error instanceof Rejection) await this.end({ type: "reject", reason: error.message });
      else this.link.finish({ type: "error", message: describeThrown(error, this.file) });
    } finally {
      this.signal.removeEventListener("abort", abort);
    }
  }

  beginWork(): () => void {
    this.hasWorked = true;
    this.cutShort = undefined;
    let done = () => {};
    const work = new Promise<void>((resolve) => (done = resolve));
    this.busy.add(work);
    return () => {
      this.busy.delete(work);
      done();
    };
  }

  release(): void {
    for (const event of this.replay.release()) void this.link.messages.send({ type: "event", event });
  }

  async wait(name: string, outcome: Outcome): Promise<never> {
    await this.end(outcome, name);
    return never();
  }

  private async handle(event: RuntimeEvent): Promise<unknown> {
    this.cutShort = undefined;
    if (event.type === "sleep") {
      const name = `sleep:${event.until}`;
      if (!this.replay.pass(name)) return this.end(event, name);
      if (event.until > this.startedAt) this.cutShort = event;
      return;
    }
    if (event.type === "continue") {
      await this.settle();
      this.hasContinued = true;
    } else if (isOutcome(event)) return this.end(event);

    const isDurable = event.type === "note" && (event.durable || event.reattachable);
    if (this.hasContinued || isDurable || event.type === "reserve")
      return this.link.call({ method: "emit", event });
    for (const shown of event.type === "usage" ? [event] : this.replay.show(event))
      await this.link.messages.send({ type: "event", event: shown });
  }

  /** A module that does not is never held to what it yielded before. */
  private get usesKit(): boolean {
    const isOfKit = ({ kind }: TranscriptEntry) => ["once", "model-reply", "wait"].includes(kind);
    return this.hasWorked || this.start.transcript.some(isOfKit);
  }

  private async settle(): Promise<void> {
    while (this.busy.size > 0) await Promise.all(this.busy);
    this.release();
  }

  private async end(outcome?: Outcome, wait?: string): Promise<void> {
    if (this.isEnding) return;
    this.isEnding = true;
    const isWhole = !this.hasContinued && (outcome?.type ?? "complete") === "complete";
    const name = isWhole && this.usesKit ? this.replay.endName : wait;
    const isRepeat = isWhole && name !== undefined && this.replay.pass(name);
    await this.settle();
    const note = name === undefined || isRepeat ? undefined : this.replay.noteOfWait(name);
    for (const event of [note, outcome]) if (event) void this.link.messages.send({ type: "event", event });
    this.link.finish({ type: "end" });
  }
}

/** `file` is the module's own, by which errors are traced to the author's line. */
export function runModule(
  module: AgentModule,
  start: RunStart,
  signal: AbortSignal,
  file?: string,
): Run & { thrown(): unknown } {
  const run = new ModuleRun(start, signal, file);
  void run.run(module);
  return {
    messages: run.link.messages,
    receive: (answer) => run.link.receive(answer),
    thrown: () => run.thrown,
  };
}
