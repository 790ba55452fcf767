/** What earlier calls of `run` have left in the transcript, and how far the present one has caught up with them. */
import { hash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import type { Part } from "@/lib/content";
import type { Note, RuntimeEvent, TranscriptEntry } from "../../tasks/runtime";
import type { RunStart } from "./protocol";

type NoteOf<Kind> = Extract<Note, { kind: Kind }>;

export const findNote = <Kind extends "once" | "model-reply" | "wait">(
  transcript: readonly TranscriptEntry[],
  kind: Kind,
  name: string,
) => transcript.findLast((entry): entry is NoteOf<Kind> => entry.kind === kind && entry.name === name);

export const digestOf = (value: unknown) => hash("sha256", stringify(value) ?? "", "base64url").slice(0, 22);

const namedArtifact = (event: RuntimeEvent) =>
  event.type === "text" ? event.artifact?.artifactId : undefined;

export class Replay {
  /** The step in which the first of the calls that this one repeats was made. */
  readonly since: string;
  private readonly step: string;
  /** The waits that this call has not passed, and that had output before them. */
  private readonly ahead = new Set<string>();
  /** Output that has been shown already if the call goes on to pass a wait, and that is new if it does not. */
  private held: RuntimeEvent[] = [];
  /** All that this call has yielded to be shown. */
  private readonly shown: RuntimeEvent[] = [];
  /** The artifacts that earlier calls streamed into. */
  private readonly begun = new Set<string | undefined>();
  private readonly counts = new Map<string, number>();

  constructor(private readonly start: RunStart) {
    const waits = start.transcript.filter((entry) => entry.kind === "wait");
    for (const { name, shown } of waits) if (shown) this.ahead.add(name);
    this.step = `${start.turn}:${start.step}`;
    this.since = waits[0]?.step ?? this.step;
  }

  /** The same on each call of `run`, and another each time that one call repeats the name. */
  keyFor(name: string): string {
    const count = (this.counts.get(name) ?? 0) + 1;
    this.counts.set(name, count);
    return `${name}:${count}`;
  }

  /** The events to send for one that was yielded. */
  show(event: RuntimeEvent): RuntimeEvent[] {
    this.shown.push(event);
    const id = namedArtifact(event);
    const shown = id !== undefined && this.begun.has(id) ? { ...event, append: true } : event;
    if (this.ahead.size === 0) return [shown];
    this.held.push(shown);
    return [];
  }

  /** The call has taken another way than those before it, so what is held back is new. */
  release(): RuntimeEvent[] {
    this.ahead.clear();
    return this.held.splice(0);
  }

  /** Goes past a wait that is over. Gives the parts of the messages that ended it, or undefined if it is new. */
  pass(name: string): Part[] | undefined {
    const { transcript } = this.start;
    const wait = findNote(transcript, "wait", name);
    if (!wait) return undefined;
    for (const event of this.held) this.begun.add(namedArtifact(event));
    this.held = [];
    this.ahead.delete(name);

    const parts: Part[] = [];
    for (const [index, entry] of transcript.slice(transcript.lastIndexOf(wait) + 1).entries()) {
      if (entry.kind !== "message") break;
      const isQuestion = index === 0 && name.startsWith("ask:");
      if (entry.message.role === "ROLE_USER") parts.push(...entry.message.parts);
      else if (!isQuestion) break;
    }
    return parts;
  }

  /**
   * A message that comes late has `run` called again after its end. So the end is a wait too, named for all
   * the output before it, however that was cut into deltas: a call that passes it has said nothing new.
   */
  get endName(): string {
    const texts = this.shown.map((event) => (event.type === "text" ? event.text : ""));
    return `end:${digestOf([texts.join(""), this.shown.filter(({ type }) => type === "artifact")])}`;
  }

  noteOfWait(name: string): RuntimeEvent {
    return { type: "note", note: { kind: "wait", name, step: this.step, shown: this.shown.length > 0 } };
  }
}
