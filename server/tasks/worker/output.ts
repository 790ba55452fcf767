import type { Artifact } from "@/lib/content";
import type { Config } from "../../core/config";
import type { TaskEvent } from "../events";
import { LimitReached, type Note } from "../runtime";

type Chunk = Extract<TaskEvent, { type: "artifact" }>;
type Heading = Pick<Artifact, "artifactId" | "name">;

/** An artifact that text is streaming into. */
interface TextStream {
  started: boolean;
  /** The first half of a surrogate pair, kept back so that no event ends in the middle of a character. */
  carry: string;
  /** Its latest chunk, for as long as that has not been handed to a write. */
  open?: { chunk: Chunk; part: { text: string } };
}

/** Its size as JSON, without making a copy of each file in it. */
function bytesOf(value: object): number {
  let ofFiles = 0;
  const json = JSON.stringify(value, (name, inner) => {
    if (name !== "raw" || typeof inner !== "string") return inner;
    ofFiles += Buffer.byteLength(inner);
    return "";
  });
  return Buffer.byteLength(json) + ofFiles;
}

/**
 * What a turn has produced and not yet stored. The first text goes out at once. After it, deltas are
 * joined until they are long or old enough, and for as long as an earlier write is under way.
 */
export class Output {
  private pending: TaskEvent[] = [];
  private pendingChars = 0;
  private readonly streams = new Map<string, TextStream>();
  private timer: NodeJS.Timeout | undefined;
  private flushing = false;

  constructor(
    private readonly config: Config,
    /** What the task's earlier output came to. */
    private bytes: number,
    /** Asks for a write, which calls `take`. */
    private readonly flush: () => void,
  ) {}

  get waitingEvents(): number {
    return this.pending.length;
  }

  text(heading: Heading, delta: string, append = false): void {
    this.count(Buffer.byteLength(delta));
    const stream = this.streams.get(heading.artifactId) ?? { started: append, carry: "" };
    this.streams.set(heading.artifactId, stream);
    const whole = stream.carry + delta;
    const end = /[\ud800-\udbff]/.test(whole.slice(-1)) ? whole.length - 1 : whole.length;
    stream.carry = whole.slice(end);
    if (end === 0) return;

    const first = !stream.started;
    this.append(heading, stream, whole.slice(0, end));
    this.pendingChars += end;
    if (first || this.pendingChars >= this.config.BERTH_FLUSH_CHARS) this.flushSoon();
    else this.flushLater();
  }

  /** For what callers are waiting to see. */
  show(event: TaskEvent): void {
    this.count(bytesOf(event));
    this.push(event);
    this.flushSoon();
  }

  /** For what can wait for the next write. */
  keep(event: Extract<TaskEvent, { type: "note" }>): void {
    if (!event.input) this.countNote(event.note);
    this.push(event);
    this.flushLater();
  }

  /** Throws if the note takes the task past its limit. */
  countNote(note: Note): void {
    this.count(bytesOf(note));
  }

  /** Flags the last chunk of each text that is streaming. */
  endTexts(): void {
    for (const [artifactId, stream] of this.streams) {
      if (!stream.started && !stream.carry) continue;
      const chunk =
        stream.open && !stream.carry ? stream.open.chunk : this.append({ artifactId }, stream, stream.carry);
      chunk.lastChunk = true;
    }
    this.streams.clear();
  }

  take(): TaskEvent[] {
    const events = this.pending;
    this.closeChunks();
    clearTimeout(this.timer);
    this.pending = [];
    this.pendingChars = 0;
    this.timer = undefined;
    this.flushing = false;
    return events;
  }

  private append(heading: Heading, stream: TextStream, text: string): Chunk {
    if (stream.open?.chunk.append) {
      stream.open.part.text += text;
      return stream.open.chunk;
    }
    const part = { text };
    const chunk: Chunk = stream.started
      ? { type: "artifact", artifact: { artifactId: heading.artifactId, parts: [part] }, append: true }
      : { type: "artifact", artifact: { ...heading, parts: [part] } };
    this.pending.push(chunk);
    Object.assign(stream, { started: true, open: { chunk, part } });
    return chunk;
  }

  /** Text that comes after the event must not be joined to text from before it. */
  private push(event: TaskEvent): void {
    this.closeChunks();
    this.pending.push(event);
  }

  private closeChunks(): void {
    for (const stream of this.streams.values()) stream.open = undefined;
  }

  private count(bytes: number): void {
    const limit = this.config.BERTH_MAX_OUTPUT_BYTES;
    this.bytes += bytes;
    if (this.bytes > limit)
      throw new LimitReached(`The task's output passed ${limit} bytes (BERTH_MAX_OUTPUT_BYTES).`);
  }

  /** After this turn of the event loop, so that a step that ends at once needs no write of its own for its output. */
  private flushSoon(): void {
    if (this.flushing) return;
    this.flushing = true;
    setImmediate(() => {
      if (this.pending.length > 0) this.flush();
    });
  }

  private flushLater(): void {
    this.timer ??= setTimeout(() => this.flushSoon(), this.config.BERTH_FLUSH_MS);
  }
}
