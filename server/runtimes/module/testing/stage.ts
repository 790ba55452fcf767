/** Stands in for the server's side of a run: scripted models and agents, and a crash on cue. */
import { randomUUID } from "node:crypto";
import { textOf, type Identity, type JsonObject, type Part } from "@/lib/content";
import { describeError } from "../../../core/errors";
import type { TaskChange } from "../../../tasks/change";
import type {
  Delegation,
  DelegationResult,
  ModelResult,
  RuntimeEvent,
  TaskResult,
  TranscriptEntry,
} from "../../../tasks/runtime";
import { agentMessage, endStep } from "../../../tasks/transitions";
import { UnreadableFile } from "../../files/file";
import { readText } from "../../files/text";
import { checkCall, isOutcome } from "../check-event";
import type { Call, ModelAsk, Run, RunMessage } from "../protocol";
import { runModule } from "../run-module";
import type { AgentModule } from "../turn";

export interface ModelCallSeen extends ModelAsk {
  /** The text of its last message. */
  prompt: string;
}

/** An object is sent as JSON, and an error fails the call. */
export type ScriptedReply = string | object | Error;

export interface TestSetup {
  /** The agent's options. */
  options?: JsonObject;
  /** The replies to its model calls, in order, or a function that gives each. */
  model?: ScriptedReply[] | ((call: ModelCallSeen) => ScriptedReply | Promise<ScriptedReply>);
  /** Stands in for other agents. A string is the answer of a task that completed. */
  delegate?(delegation: Delegation): string | DelegationResult | Promise<string | DelegationResult>;
  /**
   * Crashes once, at the point with this index in `points`, or at the first that holds this text. The task
   * goes on as with `onCrash: "resume"`.
   */
  crashAt?: number | string;
  identity?: Identity;
  acceptedOutputModes?: string[];
  earlierTasks?: TranscriptEntry[][];
  referencedTasks?: TaskResult[];
}

export class Crash extends Error {}

const asJson = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

function pointOf(message: RunMessage): string {
  if (message.type !== "event" && message.type !== "call") return "ending";
  const call = message.type === "call" ? message.call : { method: "emit" as const, event: message.event };
  if (call.method !== "emit") return `calling ${call.method}`;
  const { event } = call;
  if (event.type !== "note") return `yielding ${event.type}`;
  return event.note.kind === "once" ? `storing once("${event.note.name}")` : `storing a ${event.note.kind}`;
}

async function withBytes({ url, ...file }: Part): Promise<Part> {
  if (url === undefined) return file;
  if (!url.startsWith("data:"))
    throw new Error(`testModule fetches nothing. Send the bytes of ${url} as raw.`);
  const blob = await (await fetch(url)).blob();
  return { mediaType: blob.type, ...file, raw: Buffer.from(await blob.arrayBuffer()).toString("base64") };
}

export class Stage {
  readonly points: string[] = [];
  readonly modelCalls: ModelCallSeen[] = [];
  private readonly children = new Map<string, DelegationResult>();
  private readonly aborter = new AbortController();
  private hasCrashed = false;
  /** The artifacts that the running step streams into, by the id that the module gave them. */
  private readonly streams = new Map<string | undefined, string>();

  constructor(
    private readonly module: AgentModule,
    private readonly setup: TestSetup,
    private readonly change: TaskChange,
  ) {}

  abort(): void {
    this.aborter.abort(new Error("The task was canceled."));
  }

  async runStep(): Promise<void> {
    const { origin, turn, steps, transcript, newMessages, acceptedOutputModes, identity } = this.change.task;
    const messages = transcript.flatMap((entry) => (entry.kind === "message" ? [entry.message] : []));
    const start = asJson({
      ...{ taskId: origin.id, contextId: origin.contextId, keyId: origin.keyId, turn, step: steps + 1 },
      ...{ transcript, acceptedOutputModes, identity, options: this.setup.options ?? {} },
      messages: messages.slice(messages.length - newMessages),
    });
    const run = runModule(this.module, start, this.aborter.signal);
    this.streams.clear();

    // Not `for await`, which would tell the module that it is over. One that crashes runs no `finally`.
    const sent = run.messages[Symbol.asyncIterator]();
    for (;;) {
      const { done, value: message } = await sent.next();
      this.aborter.signal.throwIfAborted();
      if (message?.type === "error") throw run.thrown();
      const isOver = this.change.task.steps > steps;
      if (done || (isOver && message.type === "end")) return;
      if (!isOver) this.reach(pointOf(message));
      if (message.type === "call") await this.answer(run, message.id, asJson(message.call), isOver);
      else this.store(message.type === "end" ? { type: "complete" } : asJson(message.event));
    }
  }

  private reach(point: string): void {
    const { crashAt } = this.setup;
    const index = this.points.push(point) - 1;
    if (this.hasCrashed || !(typeof crashAt === "string" ? point.includes(crashAt) : crashAt === index))
      return;
    this.hasCrashed = true;
    throw new Crash();
  }

  private store(event: RuntimeEvent, isOver = false): void {
    const { change, streams } = this;
    if (isOutcome(event)) return endStep(change, event, { usage: undefined, budgetLeft: 0 });
    switch (event.type) {
      case "text": {
        const { artifactId: given, name = given ? undefined : "answer" } = event.artifact ?? {};
        const append = streams.has(given) || event.append || undefined;
        const artifactId = streams.get(given) ?? given ?? randomUUID();
        streams.set(given, artifactId);
        return change.add({
          type: "artifact",
          artifact: { artifactId, name, parts: [{ text: event.text }] },
          append,
        });
      }
      case "artifact": {
        const artifact = { artifactId: randomUUID(), ...event.artifact };
        return change.add({ type: "artifact", artifact, append: event.append || undefined });
      }
      case "progress":
        return change.add({ type: "status", state: "working", message: agentMessage(event.parts) });
      case "note": {
        const isDurable = isOver || event.durable || event.reattachable || event.note.kind === "once";
        return change.add({ type: "note", note: event.note, durable: isDurable || undefined });
      }
      default:
    }
  }

  private async answer(run: Run, id: number, made: Call, isOver: boolean): Promise<void> {
    try {
      const call = checkCall(made);
      const value = call.method === "emit" ? this.store(call.event, isOver) : await this.replyTo(call);
      if (!isOver && ["model", "delegate"].includes(call.method)) this.reach(`returning from ${call.method}`);
      run.receive({ type: "reply", id, value: asJson(value ?? null) });
    } catch (error) {
      if (error instanceof Crash) throw error;
      run.receive({
        type: "failure",
        id,
        message: describeError(error),
        rejects: error instanceof UnreadableFile,
      });
    }
  }

  private async replyTo(call: Exclude<Call, { method: "emit" }>): Promise<unknown> {
    switch (call.method) {
      case "model":
        return this.askModel(call.key, call.request);
      case "delegate":
        return this.children.get(call.key) ?? this.delegate(call.key, call.delegation);
      case "readBytes":
        return (await withBytes(call.file)).raw ?? "";
      case "readText":
        return readText(await withBytes(call.file), "test", this.aborter.signal);
      case "earlierTasks":
      case "referencedTasks":
        return this.setup[call.method] ?? [];
    }
  }

  private async askModel(name: string, request: ModelAsk): Promise<ModelResult> {
    const { model = [] } = this.setup;
    const seen = { ...request, prompt: textOf(request.messages.at(-1)?.parts ?? []) };
    const index = this.change.task.transcript.filter(({ kind }) => kind === "model-reply").length;
    const reply = Array.isArray(model) ? model[index] : await model(seen);
    if (reply === undefined)
      throw new Error(`testModule has no reply for model call ${index + 1}. Add one to model.`);

    const text = typeof reply === "string" ? reply : JSON.stringify(reply);
    const usage = { inputTokens: 0, outputTokens: 0 };
    const value: ModelResult =
      reply instanceof Error ? { error: reply.message } : { text, ending: "finished", usage };
    if (!("error" in value)) this.modelCalls.push(seen);
    this.change.add({ type: "note", note: { kind: "model-reply", name, value }, durable: true });
    return value;
  }

  private async delegate(key: string, delegation: Delegation): Promise<DelegationResult> {
    const given = await this.setup.delegate?.(delegation);
    if (given === undefined) throw new Error("testModule has no other agents. Give it delegate.");
    const artifacts =
      typeof given === "string" ? [{ artifactId: randomUUID(), parts: [{ text: given }] }] : [];
    const result: DelegationResult =
      typeof given === "string"
        ? { taskId: randomUUID(), state: "completed", statusParts: [], artifacts }
        : given;
    this.children.set(key, result);
    return result;
  }
}
