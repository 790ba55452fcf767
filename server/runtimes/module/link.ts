import { Channel } from "./channel";
import type { Answer, Call, Replies, Run, RunMessage } from "./protocol";

/** The caller's content is at fault. Unless the module catches it, the task is rejected with this message. */
export class Rejection extends Error {}

/**
 * Leaves the module where it is, once its step is over. An error would run its `finally` blocks at a wait,
 * and would make a loop that catches and tries again spin for good.
 */
export const never = () => new Promise<never>(() => {});

/** The author's end of the line to the server. */
export class Link implements Run {
  readonly messages = new Channel<RunMessage>();
  private readonly listeners = new Map<number, (answer: Answer) => void>();
  private lastId = 0;

  constructor(private readonly signal: AbortSignal) {}

  receive(answer: Answer): void {
    this.listeners.get(answer.id)?.(answer);
  }

  async call<Made extends Call>(
    call: Made,
    onText?: (text: string) => void,
  ): Promise<Replies[Made["method"]]> {
    if (this.messages.isClosed) return never();
    const id = ++this.lastId;
    const answer = await new Promise<Exclude<Answer, { type: "text" }>>((resolve) => {
      this.listeners.set(id, (answer) => (answer.type === "text" ? onText?.(answer.text) : resolve(answer)));
      void this.messages.send({ type: "call", id, call });
    });
    this.listeners.delete(id);
    this.signal.throwIfAborted();
    // Made here, after the wait, so that its stack leads through the awaits to the author's line.
    if (answer.type === "failure") throw new (answer.rejects ? Rejection : Error)(answer.message);
    return answer.value as Replies[Made["method"]];
  }

  /** Fails the calls that are still open, so that the module's own clean-up runs. */
  abort(): void {
    for (const [id, listener] of this.listeners)
      listener({ type: "failure", id, message: "", rejects: false });
    this.messages.close();
  }

  finish(last: RunMessage): void {
    void this.messages.send(last);
    this.messages.close();
  }
}
