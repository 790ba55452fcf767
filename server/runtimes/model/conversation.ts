/** Reads a transcript as a model sees it: who said what, and where each tool call stands. */
import { z } from "zod";
import { textOf, type Json, type Part } from "@/lib/content";
import type {
  Approval,
  TranscriptEntry,
  Note,
  Reasoning,
  RuntimeEvent,
  ToolCall,
  ToolResult,
} from "../../tasks/runtime";
import { CallerFiles } from "./caller-files";

export interface Call extends ToolCall {
  providerData?: Json;
  approval?: Approval;
  /** It was about to be run. Without a result, nobody knows whether it was. */
  started?: boolean;
  /** It is a question, and the caller has been shown it. */
  shown?: boolean;
  result?: ToolResult;
}

/** A piece of a model's reply. Providers want the pieces back in their order. */
export type Piece =
  { kind: "text"; text: string } | ({ kind: "reasoning" } & Reasoning) | ({ kind: "tool-call" } & Call);

export type Utterance = { role: "caller"; parts: Part[] } | { role: "agent"; pieces: Piece[] };

export const callsIn = (pieces: Piece[]) => pieces.filter((piece) => piece.kind === "tool-call");

export const askCaller = "ask_caller";

export const questionInput = z.object({ question: z.string().regex(/\S/, "Must not be empty") });

const questionOf = ({ tool, input }: ToolCall) =>
  tool === askCaller ? questionInput.safeParse(input).data?.question : undefined;

const memos = {
  "tool-started": z.string(),
  "invalid-answer": z.object({ answer: z.string(), correction: z.string() }),
  /** What the provider said of content that it refused, for the owner. */
  refusal: z.string(),
};

type Memo<Name extends keyof typeof memos> = z.infer<(typeof memos)[Name]>;

export const memo = <Name extends keyof typeof memos>(name: Name, value: Memo<Name>) =>
  ({ type: "note", note: { kind: "memo", name, value: value as Json } }) satisfies RuntimeEvent;

export const readMemo = <Name extends keyof typeof memos>(name: Name, entry: TranscriptEntry) =>
  entry.kind === "memo" && entry.name === name ? (memos[name].parse(entry.value) as Memo<Name>) : undefined;

const unasked = { output: "Not asked: the caller sent another message first.", isError: true };

const blankMessage = { text: "[An empty message]" };

const asText = (parts: Part[]) =>
  parts.flatMap(({ text, data }) => text ?? (data === undefined ? [] : JSON.stringify(data))).join("\n");

export class Conversation {
  readonly utterances: Utterance[] = [];
  private readonly calls = new Map<string, Call>();

  constructor(
    transcript: readonly TranscriptEntry[],
    readonly files = new CallerFiles(),
  ) {
    for (const entry of transcript) this.add(entry);
  }

  /** The calls that have no result yet, in order. */
  get openCalls(): Call[] {
    return [...this.calls.values()].filter(({ result }) => !result);
  }

  /** Every part that the caller sent, and that was not the text of an answer. */
  get callerParts(): Part[] {
    return this.utterances.flatMap((utterance) => (utterance.role === "caller" ? utterance.parts : []));
  }

  /** Whether the caller has sent anything but blank text. */
  get hasRequest(): boolean {
    return this.utterances.some(({ role }) => role === "caller");
  }

  /** Models reuse call ids. Here each names one call, so that an approval can cover no other. */
  unusedCallId(wanted: string): string {
    let callId = wanted || "call";
    for (let count = 2; this.calls.has(callId); count++) callId = `${wanted}_${count}`;
    return callId;
  }

  add(entry: TranscriptEntry): void {
    if (entry.kind === "message") {
      const { role, parts } = entry.message;
      return role === "ROLE_USER" ? this.hear(parts) : this.show(asText(parts));
    }
    if (entry.kind === "artifact") return this.say(asText(entry.artifact.parts));
    if (entry.kind === "approval") return this.update(entry.callId, { approval: entry });
    this.note(entry);
  }

  private note(note: Note): void {
    if (note.kind === "tool-call") {
      const call = { ...note };
      this.calls.set(call.callId, call);
      this.agentUtterance().pieces.push(call);
    }
    if (note.kind === "reasoning") this.agentUtterance().pieces.push(note);
    if (note.kind === "tool-result") this.update(note.callId, { result: note });

    const started = readMemo("tool-started", note);
    if (started) this.update(started, { started: true });
    this.files.add(note);
    const invalid = readMemo("invalid-answer", note);
    if (invalid) {
      this.say(invalid.answer);
      this.hear([{ text: invalid.correction }]);
    }
  }

  private update(callId: string, change: Partial<Call>): void {
    Object.assign(this.calls.get(callId) ?? {}, change);
  }

  private agentUtterance() {
    const last = this.utterances.at(-1);
    if (last?.role === "agent" && !callsIn(last.pieces).some(({ result }) => result)) return last;
    const utterance: Utterance = { role: "agent", pieces: [] };
    this.utterances.push(utterance);
    return utterance;
  }

  private say(text: string): void {
    if (!text.trim()) return;
    const { pieces } = this.agentUtterance();
    const last = pieces.at(-1);
    if (last?.kind === "text") last.text += `\n\n${text}`;
    else pieces.push({ kind: "text", text });
  }

  /** While calls are open, a status message is about one of them, and the call stands for it. */
  private show(text: string): void {
    const open = this.openCalls;
    if (open.length === 0) return this.say(text);
    const question = open.find((call) => questionOf(call) === text);
    if (question) question.shown = true;
  }

  /** The text of an answer is its question's result. A question that was overtaken is dropped. */
  private hear(parts: Part[]): void {
    const questions = this.openCalls.filter(questionOf);
    const answered = questions.find(({ shown }) => shown);
    if (answered) answered.result = { output: textOf(parts) || "The answer follows.", isError: false };
    else for (const question of questions) question.result = unasked;

    // Providers refuse a text with nothing in it.
    const rest = parts.filter(({ text }) => text === undefined || (!answered && text.trim()));
    if (rest.length > 0) this.utterances.push({ role: "caller", parts: rest });
    // A prompt may not end with the model's own words.
    else if (!answered && this.hasRequest) this.utterances.push({ role: "caller", parts: [blankMessage] });
  }
}
