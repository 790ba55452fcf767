import type { Core } from "../../core/core";
import type { RuntimeEvent } from "../../tasks/runtime";
import { decodeText, isTextFile, UnreadableFile, withBytes } from "../files";
import { memo, type Conversation } from "./conversation";

/** Fetches each file that came as a URL, once in a task. Providers are given bytes, and never a caller's URL. */
export async function* fetchFiles(
  core: Core,
  conversation: Conversation,
  inputModes: readonly string[],
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent> {
  const limit = core.config.BERTH_MAX_INPUT_BYTES;
  let size = 0;
  for (const part of conversation.callerParts) {
    if (part.url === undefined) continue;
    const known = conversation.fetched(part);
    const file = await withBytes(core, known, inputModes, signal);
    size += file.raw?.length ?? 0;
    if (file === known) continue;

    if (size > limit)
      throw new UnreadableFile(`The files come to more than ${limit} bytes (BERTH_MAX_INPUT_BYTES).`);
    // Before it is kept, or it would stop every later task of the context as well.
    if (isTextFile(file)) decodeText(file);
    const event = memo("file", { url: part.url, file });
    conversation.add(event.note);
    yield event;
  }
}
