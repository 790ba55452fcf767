import type { RunId, Welcome } from "../../runtimes/connected/protocol";
import type { Answer, RunStart } from "../../runtimes/module/protocol";
import type { Program, Running, Said } from "./program";

/** Where a run's frames go. One that is sent while there is no socket is dropped. */
export interface Outlet {
  readonly limits: Pick<Welcome, "maxBytes" | "leaseSeconds">;
  send(frame: string): void;
  noteError(taskId: string, error: string): void;
}

/** A run that has said so many times the largest message is no longer kept, and cannot outlive its socket. */
const keptMessages = 4;

/** One run, with all that it has said. Any replica can thus be brought to where the run is, at any time. */
export class Journal {
  /** A call that has been answered leaves a gap. */
  private frames: (string | undefined)[] | undefined = [];
  private readonly openCalls = new Map<number, number>();
  private position = 0;
  private keptChars = 0;
  /** Whether the present socket has had all that came before. */
  private isCaughtUp = true;
  private readonly running: Running;

  constructor(
    readonly id: RunId,
    start: RunStart,
    program: Program,
    private readonly outlet: Outlet,
  ) {
    this.running = program.start(start, {
      leaseSeconds: outlet.limits.leaseSeconds,
      hear: (said) => this.hear(said),
      crashed: () => this.crash(),
    });
  }

  /** The socket is gone. Nothing more is sent until a replica asks for the run. */
  pause(): void {
    this.isCaughtUp = false;
  }

  replay(): void {
    this.isCaughtUp = true;
    for (const frame of this.frames ?? [crashed(this.id)]) if (frame) this.outlet.send(frame);
  }

  receive(answer: Answer): void {
    const index = answer.type === "text" ? undefined : this.openCalls.get(answer.id);
    if (index !== undefined && this.frames) {
      this.keptChars -= this.frames[index]?.length ?? 0;
      this.frames[index] = undefined;
      this.openCalls.delete(answer.id);
    }
    this.running.receive(answer);
  }

  stop(): void {
    this.pause();
    this.running.stop();
  }

  private hear({ json, callId, error }: Said): void {
    if (error) this.outlet.noteError(this.id.taskId, error);
    if (callId !== undefined) this.openCalls.set(callId, this.position);
    const head = { type: "message", ...this.id, position: ++this.position };
    const fits = Buffer.byteLength(json) <= this.outlet.limits.maxBytes;
    this.add(fits ? `${JSON.stringify(head)}\n${json}` : JSON.stringify({ type: "oversized", ...this.id }));
  }

  private crash(): void {
    this.add(crashed(this.id));
  }

  private add(frame: string): void {
    this.frames?.push(frame);
    if ((this.keptChars += frame.length) > this.outlet.limits.maxBytes * keptMessages)
      this.frames = undefined;
    if (this.isCaughtUp) this.outlet.send(frame);
  }
}

export const crashed = (id: RunId) => JSON.stringify({ type: "crashed", ...id });
