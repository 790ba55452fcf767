/** `turn.model`, on the server's side. */
import type { Core } from "../../core/core";
import { describeError } from "../../core/errors";
import type { ModelResult, Note, StepInput, TranscriptEntry } from "../../tasks/runtime";
import { CallerFiles } from "../model/caller-files";
import { ContentRefused } from "../model/failure";
import { meteredCall, type MeteredReply } from "../model/metered-call";
import type { Call } from "./protocol";
import { findNote } from "./replay";

function resultOf(end: MeteredReply | { error: unknown }): ModelResult {
  if ("error" in end) {
    const { error } = end;
    return error instanceof ContentRefused
      ? { error: error.message, refused: true }
      : { error: describeError(error) };
  }
  const { text, ending } = end.reply;
  if (ending === "filtered")
    return { error: "The agent declined to answer. Reword the request.", refused: true };
  return {
    text,
    ending,
    usage: { inputTokens: end.usage.inputTokens, outputTokens: end.usage.outputTokens },
  };
}

/** A failure of the provider's is a result too, and is stored, so that `run` takes the same way when it is called again. */
export async function serveModel(
  core: Core,
  { agent, meter, transcript: task }: StepInput,
  inputModes: readonly string[],
  { key, request: { messages, ...settings } }: Extract<Call, { method: "model" }>,
  onText: (text: string) => unknown,
  signal: AbortSignal,
): Promise<ModelResult> {
  const stored = findNote(task, "model-reply", key);
  if (stored) return stored.value;

  const transcript: TranscriptEntry[] = messages.map((message, index) => ({
    kind: "message",
    message: { ...message, messageId: String(index) },
  }));
  const parts = messages.flatMap((message) => message.parts);
  for await (const event of new CallerFiles().read(core, parts, inputModes, signal, agent.workspaceId))
    if (event.type === "note") transcript.push(event.note);

  const noteOf = (end: Parameters<typeof resultOf>[0]): Note => ({
    kind: "model-reply",
    name: key,
    value: resultOf(end),
  });
  const call = meteredCall(core, meter, agent, { ...settings, transcript, noteOf }, signal);
  try {
    for (;;) {
      const { done, value } = await call.next();
      if (done) return resultOf(value);
      onText(value);
    }
  } catch (error) {
    if (error instanceof ContentRefused) return resultOf({ error });
    throw error;
  }
}
