import { isDeepStrictEqual as isSame } from "node:util";
import { v5 as uuidFrom } from "uuid";
import type { Artifact, Part } from "@/lib/content";
import { needsCaller } from "@/lib/task-state";
import type { RuntimeEvent } from "../../tasks/runtime";
import { isBlank, isReport, runOn, withLastWords } from "./join-messages";
import type { RemoteTask } from "./remote-task";
import type { Mirror } from "./mirror";
import { latestIn, type Update } from "./read-update";
import { RemoteError } from "./remote-error";
import type { Step } from "./step";

export type Status = NonNullable<Update["status"]>;

const isText = (parts: Part[]) => parts.every(({ text }) => text !== undefined);

/**
 * What a remote agent says to one message. Artifacts are passed on as they come. Its messages are only
 * progress until the end, when it is known whether the answer is anywhere else.
 */
export class Reply {
  /** Some of its messages were said on a stream or to a worker that has been lost. */
  hasGap = false;
  /** It came on a stream that was heard to its end. */
  isWholeStream = false;
  private readonly messages: Part[][] = [];
  private history: Part[][] = [];
  private latest: Status | undefined;
  private progressBytes = 0;
  /** Each artifact that it has shown, and whether that came in chunks. */
  private readonly shown = new Map<string, boolean>();

  constructor(
    private readonly step: Step,
    private readonly mirror: Mirror,
  ) {}

  /** Whether the update brings what may be a piece of the answer. */
  isPiece({ status }: Update): boolean {
    return status?.state === "working" && !isBlank(status.parts) && !isReport(status.parts);
  }

  *take(remoteTask: RemoteTask, update: Update): Generator<RuntimeEvent> {
    const { status, isSnapshot, isMessage } = update;
    const rests = status !== undefined && needsCaller(status.state);
    for (const artifact of update.artifacts) yield* this.show(remoteTask, artifact, update, rests);
    if (rests && isSnapshot) this.history = latestIn(update.history);
    if (!status || rests || status.parts.length === 0) return;

    // Each poll finds the latest message again, while a stream may well say a word twice.
    const { latest } = this;
    if (isSnapshot && isSame(status, latest)) return;
    this.latest = status;
    if (status.state === "working") this.messages.push(status.parts);
    if ((isMessage && !remoteTask.taskId) || isSame(status.parts, latest?.parts)) return;
    // Progress counts as output, and must leave room for the answer.
    this.progressBytes += Buffer.byteLength(JSON.stringify(status)) + 100;
    if (this.progressBytes <= this.step.limits.progressBytes) yield { type: "progress", parts: status.parts };
  }

  /** Whether the answer, or the question, may be in the remote task's history and has not been looked for there. */
  needsHistory(remoteTask: RemoteTask, { state, parts }: Status): boolean {
    if (this.history.length > 0) return false;
    if (state === "input-required") return isBlank(parts);
    return (
      state === "completed" && !this.hasOutput(remoteTask) && (isBlank(parts) || runOn(parts).startsWith(" "))
    );
  }

  /** What it has said in messages, which end with `last`. */
  words(last: Part[]): Part[] {
    const asked = this.step.input.transcript.flatMap((each) =>
      each.kind === "message" && each.message.role === "ROLE_AGENT" ? [each.message.parts] : [],
    );
    const kept = this.history.filter((parts, i) => i > 0 || !asked.some((each) => isSame(each, parts)));
    if (isSame(kept.at(-1), last)) kept.pop();
    if (this.hasGap && kept.length === 0 && isBlank(last)) {
      throw new RemoteError("broke-off", "It came in messages, and its task's history does not have them.");
    }
    const heard = new Set(this.messages.map((parts) => JSON.stringify(parts)));
    const unheard = kept.filter((parts) => !heard.has(JSON.stringify(parts)));
    // What is stored and was not on a whole stream is the answer, and the rest was progress.
    if (this.isWholeStream && unheard.length > 0) return withLastWords(unheard, last);
    // A history may leave out messages that share an id.
    const heardAll = unheard.length === 0 && this.messages.length >= kept.length;
    return withLastWords(heardAll ? this.messages : kept, last);
  }

  /** For a task that asks without a word. Where there was a gap, that is better than half a question. */
  question(): Part[] {
    return this.hasGap ? [] : this.words([]);
  }

  /** An answer belongs in an artifact, though many servers give it only in messages. Returns what is said beside it. */
  *complete(remoteTask: RemoteTask, last: Part[]): Generator<RuntimeEvent, Part[]> {
    const artifactId = this.localId(remoteTask, `answer ${remoteTask.sent}`);
    const parts = this.hasOutput(remoteTask) ? last : this.words(last);
    const given = [...this.shown.keys(), artifactId].map((id) => this.mirror.partsOf(id));
    const text = runOn(parts).trim();
    const isRepeat =
      given.some((each) => isSame(each, parts)) ||
      (isText(parts) && [...given, given.flat()].some((each) => runOn(each).trim().endsWith(text)));
    if (this.hasOutput(remoteTask)) return isRepeat ? [] : parts;
    if (!isBlank(parts)) yield* this.mirror.set({ artifactId, name: "answer", parts }, true);
    return [];
  }

  private hasOutput({ artifactsBefore }: RemoteTask): boolean {
    return artifactsBefore ? artifactsBefore !== this.mirror.fingerprint() : this.shown.size > 0;
  }

  private show(remoteTask: RemoteTask, theirs: Artifact, update: Update, rests: boolean): RuntimeEvent[] {
    const { append, isSnapshot, lastChunk } = update;
    const artifact = { ...theirs, artifactId: this.localId(remoteTask, theirs.artifactId) };
    const { artifactId, parts } = artifact;
    if (!append && (isSnapshot || lastChunk) && this.repeatsChunks(artifact)) return [];
    this.shown.set(artifactId, append || parts.length > 1 || this.shown.get(artifactId) === true);
    const isWhole = isSnapshot ? rests : lastChunk;
    return append ? this.mirror.append(artifact, isWhole) : this.mirror.set(artifact, isWhole);
  }

  /** Some servers stream a text, and then send the whole of it under a new id. */
  private repeatsChunks({ artifactId, parts }: Artifact): boolean {
    if (this.mirror.partsOf(artifactId).length > 0 || parts.length > 1 || !isText(parts)) return false;
    const text = runOn(parts).trim();
    return [...this.shown].some(
      ([id, inChunks]) => inChunks && runOn(this.mirror.partsOf(id)).trim() === text,
    );
  }

  /** The same after a crash, and different for each remote task that one of Berth's may span. */
  private localId({ taskId }: RemoteTask, artifactId: string): string {
    return uuidFrom(Buffer.from(`${taskId}/${artifactId}`), this.step.input.taskId);
  }
}
