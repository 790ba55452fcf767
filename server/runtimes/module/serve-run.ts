/** The server's side of a module's `run`. It trusts nothing that it is sent. */
import type { Part } from "@/lib/content";
import type { Core } from "../../core/core";
import { describeError } from "../../core/errors";
import { LimitReached, Unpaid, type RuntimeEvent, type StepInput } from "../../tasks/runtime";
import { readText, UnreadableFile, withBytes } from "../files";
import { checkCall, checkMessage } from "./check-event";
import type { Call, Run } from "./protocol";
import { findNote } from "./replay";
import { serveModel } from "./serve-model";

export interface Allowed {
  /** The media types of the files that it may read. */
  inputModes: readonly string[];
  /** Any of the workspace, where absent. */
  delegateAgentIds?: readonly string[];
}

/** So many calls are served at once. Further messages wait, which bounds what a run can keep in memory. */
const maxOpenCalls = 32;

const notListed = { error: "unknown-agent", message: "The agent's owner has not listed that agent." };

export async function* serveRun(
  core: Core,
  input: StepInput,
  { inputModes, delegateAgentIds }: Allowed,
  run: Run<unknown>,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent> {
  const open = new Set<Promise<unknown>>();
  /** Stops the calls that the run leaves behind. It is made on first use, since most runs make none. */
  let over: AbortController | undefined;
  const callSignal = () => AbortSignal.any([signal, (over ??= new AbortController()).signal]);
  const fetched = (file: Part) => withBytes(core, file, inputModes, callSignal());

  async function replyTo(id: number, call: Exclude<Call, { method: "emit" }>): Promise<unknown> {
    switch (call.method) {
      case "model": {
        const onText = (text: string) => call.stream && run.receive({ type: "text", id, text });
        return serveModel(core, input, inputModes, call, onText, callSignal());
      }
      case "delegate":
        if (delegateAgentIds && !delegateAgentIds.includes(call.delegation.agentId)) return notListed;
        return input.delegate(call.delegation, call.key, { staysPut: true });
      case "readBytes":
        return (await fetched(call.file)).raw ?? "";
      case "readText":
        return call.file.text ?? readText(await fetched(call.file), input.agent.workspaceId, callSignal());
      case "earlierTasks":
      case "referencedTasks":
        return input[call.method]();
    }
  }

  function fail(id: number, error: unknown): void {
    if (over?.signal.aborted) return;
    // No module may catch these, and go on.
    if (error instanceof Unpaid || error instanceof LimitReached) input.abort(error);
    run.receive({
      type: "failure",
      id,
      message: describeError(error),
      rejects: error instanceof UnreadableFile,
    });
  }

  /** Starts the call, or gives the event that it is to store. */
  function begin(id: number, made: unknown): RuntimeEvent | undefined {
    try {
      const call = checkCall(made);
      if (call.method === "emit") return call.event;
      const served: Promise<unknown> = replyTo(id, call)
        .then((value) => run.receive({ type: "reply", id, value }))
        .catch((error) => fail(id, error))
        .finally(() => open.delete(served));
      open.add(served);
    } catch (error) {
      fail(id, error);
    }
  }

  function* emit(event: RuntimeEvent): Generator<RuntimeEvent> {
    if (event.type !== "note" || event.note.kind !== "once") yield event;
    else if (!findNote(input.transcript, "once", event.note.name)) yield { ...event, durable: true };
  }

  try {
    for await (const sent of run.messages) {
      const message = checkMessage(sent);
      if (message.type === "end") return;
      if (message.type === "error") throw new Error(message.message);
      if (message.type === "event") {
        yield* emit(message.event);
        continue;
      }
      if (open.size >= maxOpenCalls) await Promise.race(open);
      const event = begin(message.id, message.call);
      if (!event) continue;
      yield* emit(event);
      run.receive({ type: "reply", id: message.id, value: null });
    }
    signal.throwIfAborted();
    throw new Error("The module's run broke off without an end.");
  } finally {
    over?.abort();
  }
}
