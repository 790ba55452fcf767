import { parseJson } from "../callers/http/json";
import type { Config } from "../core/config";
import type { Relay } from "../runtimes/connected/connectors";
import type { Code, FromConnector, RunId, ToConnector } from "../runtimes/connected/protocol";
import { Channel } from "../runtimes/module/channel";
import type { Run, RunStart } from "../runtimes/module/protocol";
import { LimitReached } from "../tasks/runtime";
import type { SeatedTurn } from "../tasks/worker/seats";

/** What a relay has from the socket that it shares with others. */
export interface Line {
  readonly config: Config;
  readonly code: Code;
  readonly isOpen: boolean;
  send(frame: ToConnector): void;
  /** Resolves when the connector has read most of what it was sent. */
  readonly caughtUp: Promise<void> | undefined;
}

export type RunFrame = Extract<FromConnector, RunId>;
type Received = { frame: RunFrame; body: Buffer };

/** A message wraps its values, and may pass on the largest that a caller can send. */
const margin = 16;

function read(frame: RunFrame, body: Buffer, config: Config): unknown {
  const { BERTH_MAX_OUTPUT_BYTES: bytes, BERTH_MAX_NESTING: depth, BERTH_MAX_VALUES: values } = config;
  if (frame.type === "oversized")
    throw new LimitReached(`The task's output passed ${bytes} bytes (BERTH_MAX_OUTPUT_BYTES).`);
  const limits = { ...config, BERTH_MAX_NESTING: depth + margin, BERTH_MAX_VALUES: values + margin };
  const { value, problem } = parseJson(body.toString(), limits);
  if (problem) throw new Error(`The connector sent what Berth cannot take. ${problem.message}`);
  return value;
}

/** Passes one turn's runs to its connector, and their messages back. */
export class TurnRelay implements Relay {
  private run: { id: RunId; frames: Channel<Received> } | undefined;

  constructor(
    private readonly line: Line,
    readonly turn: SeatedTurn,
  ) {}

  get code(): Code {
    return this.line.code;
  }

  task = () => this.turn.task();

  open(start: RunStart): Run<unknown> {
    const { line, turn } = this;
    const id = { taskId: start.taskId, seq: turn.task().run.seq };
    const { frames } = (this.run = { id, frames: new Channel<Received>() });
    if (line.isOpen) line.send({ type: "run", ...id, start });
    else turn.letGo();

    async function* messages() {
      for await (const { frame, body } of frames) {
        if (line.caughtUp) await line.caughtUp;
        if (frame.type === "message") turn.moveTo(frame.position);
        yield read(frame, body, line.config);
      }
    }
    return { messages: messages(), receive: (answer) => line.send({ type: "answer", ...id, answer }) };
  }

  /** Resolves once the frame has been dealt with. One of any other run is dropped. */
  async receive(frame: RunFrame, body: Buffer): Promise<void> {
    if (frame.seq !== this.run?.id.seq) return;
    if (frame.type === "crashed") this.turn.giveUp();
    else await this.run.frames.send({ frame, body });
  }

  /** For when the socket has closed. Between two runs, any connector can go on. */
  leave(fate: "letGo" | "giveUp"): void {
    const isMidRun = this.run ? this.run.id.seq === this.turn.task().run.seq : this.turn.isTakenOver;
    this.turn[isMidRun ? fate : "handOver"]();
  }

  close(): void {
    this.run?.frames.close();
  }
}
