/** The line between a connector and what it runs: a module in a thread, or the way to an A2A server. */
import type { Json } from "@/lib/content";
import { describeError } from "../../core/errors";
import type { Code, OwnCall, OwnReplies } from "../../runtimes/connected/protocol";
import { Rejection } from "../../runtimes/module/link";
import type { Answer, Run, RunMessage, RunStart } from "../../runtimes/module/protocol";
import { runModule } from "../../runtimes/module/run-module";
import type { AgentModule, Turn } from "../../runtimes/module/turn";

/** One message of a run, as JSON, with the little that the connector needs to know of it. */
export interface Said {
  json: string;
  /** Set for a call that need not be sent again once it has been answered. */
  callId?: number;
  error?: string;
}

export interface Listener {
  readonly leaseSeconds: number;
  hear(said: Said): void;
  /** The run is gone without a last message. */
  crashed(): void;
}

export interface Running {
  receive(answer: Answer): void;
  stop(): void;
}

export interface Program {
  code: Code;
  /** Those whose change calls for loading it again. */
  files: string[];
  start(start: RunStart, listener: Listener): Running;
  abandon?(remoteTask: Json): Promise<void>;
  /** It gets no new runs, and may end when those that it has are stopped. */
  retire(): void;
}

export type Ask = <Call extends OwnCall>(call: Call) => Promise<OwnReplies[Call["method"]]>;

/** After so much a run waits until Berth has read it, so that one which never waits cannot fill the memory. */
const burst = { messages: 1000, chars: 2 ** 20 };

function saidOf(message: RunMessage): Said {
  try {
    return {
      json: JSON.stringify(message),
      callId: message.type === "call" && message.call.method !== "emit" ? message.id : undefined,
      error: message.type === "error" ? message.message : undefined,
    };
  } catch (error) {
    return saidOf({
      type: "error",
      message: `The module gave what JSON cannot hold: ${describeError(error)}`,
    });
  }
}

/** Starts a run, and passes its messages on. The run may `ask` Berth for what only a connector needs. */
export function pump(begin: (signal: AbortSignal, ask: Ask) => Run, hear: Listener["hear"]): Running {
  const aborter = new AbortController();
  const asked = new Map<number, (answer: Answer) => void>();
  let lastId = 0;

  const ask: Ask = async (call) => {
    aborter.signal.throwIfAborted();
    const id = --lastId;
    const answer = await new Promise<Answer>((resolve) => {
      asked.set(id, resolve);
      hear({ json: JSON.stringify({ type: "call", id, call }), callId: id });
    });
    asked.delete(id);
    if (answer.type === "failure") throw new (answer.rejects ? Rejection : Error)(answer.message);
    return Object(answer).value;
  };

  const run = begin(aborter.signal, ask);
  async function passOn(): Promise<void> {
    let [messages, chars] = [0, 0];
    for await (const message of run.messages) {
      const said = saidOf(message);
      hear(said);
      if (++messages < burst.messages && (chars += said.json.length) < burst.chars) continue;
      [messages, chars] = [0, 0];
      await ask({ method: "sync" });
    }
  }
  // Only a stop makes it throw.
  passOn().catch(() => {});

  return {
    receive: (answer) => (answer.id < 0 ? asked.get(answer.id)?.(answer) : run.receive(answer)),
    stop() {
      aborter.abort(new Error("The turn is over."));
      for (const [id, resolve] of asked)
        resolve({ type: "failure", id, message: "The turn is over.", rejects: false });
    },
  };
}

/**
 * A connector that was cut off or frozen may have lost its turn to another without knowing it. So a `once` begins
 * only when Berth has just said that the turn is still this connector's, and its answer has not been long on the way.
 */
function fenced(once: Turn["once"], ask: Ask, leaseSeconds: number): Turn["once"] {
  async function confirm(): Promise<void> {
    const askedAt = Date.now();
    await ask({ method: "sync" });
    if (Date.now() - askedAt > leaseSeconds * 1000) await confirm();
  }
  return (name, fn) =>
    typeof fn !== "function"
      ? once(name, fn)
      : once(name, async (context) => {
          await confirm();
          return await fn(context);
        });
}

/** `file` is the module's own, by which errors are traced to the author's line. */
export const startModule = (
  module: AgentModule,
  start: RunStart,
  { hear, leaseSeconds }: Omit<Listener, "crashed">,
  file?: string,
): Running =>
  pump((signal, ask) => {
    const run = (turn: Turn) => module.run({ ...turn, once: fenced(turn.once, ask, leaseSeconds) });
    return runModule({ ...module, options: module.options, run }, start, signal, file);
  }, hear);
