import type { Core } from "../../core/core";
import { bringsHistory } from "../../tasks/history";
import type { RuntimeEvent, StepInput, TranscriptEntry } from "../../tasks/runtime";
import { isOfficeFile, UnreadableFile } from "../files";
import { CallerFiles, isFileMemo, modelInputModes } from "./caller-files";
import { Conversation } from "./conversation";

type Transcript = readonly TranscriptEntry[];

/**
 * No task has read the files of a history that the caller sent, so this one does, the latest first. One that cannot
 * be read is only named to the model: its sender could not take it back, and every later message would fail.
 */
async function* readFiles(
  core: Core,
  earlier: Transcript[],
  { agent, transcript }: StepInput,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent, CallerFiles> {
  const files = new CallerFiles();
  for (const entry of transcript) if (entry.kind === "memo" && isFileMemo(entry)) files.add(entry);
  const inputModes = agent.spec.inputModes ?? modelInputModes;
  const parts = earlier.flat().flatMap((entry) => (entry.kind === "message" ? entry.message.parts : []));
  const unread = parts.filter((part) => part.url !== undefined || isOfficeFile(part));

  let room = core.config.BERTH_MAX_INPUT_BYTES;
  for (const part of unread.slice(-core.config.BERTH_MAX_PARTS).reverse()) {
    try {
      yield* files.read(core, [part], inputModes, signal, agent.workspaceId);
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
    }
    const { raw, text } = files.forModel(part);
    room -= (raw ?? text ?? "").length;
    if (room < 0) break;
  }
  return files;
}

/** The earlier tasks that a model is told of. */
export async function* recall(
  core: Core,
  earlier: Transcript[],
  input: StepInput,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent, Conversation[]> {
  const files = bringsHistory(input.transcript) ? yield* readFiles(core, earlier, input, signal) : undefined;
  return earlier.map((each) => new Conversation(each, files)).filter(({ hasRequest }) => hasRequest);
}
