/** Reads the start of the parts that are too large for the log, which is all that search keeps of them. */
import type { Part } from "@/lib/content";
import { isEnded } from "@/lib/task-state";
import type { Files } from "../../files/files";
import { storedIn, type FileRef } from "../../files/refs";
import type { TaskEvent } from "../events";
import { maxPartChars, maxTaskChars, unescapeJson } from "./passages";

export type FileSource = Pick<Files, "stream">;

async function readStart(files: FileSource, workspaceId: string, ref: FileRef): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const bytes of (await files.stream(workspaceId, ref)) ?? []) {
    text += decoder.decode(bytes, { stream: true });
    if (text.length >= maxPartChars) break;
  }
  text = text.slice(0, maxPartChars);
  return ref.encoding === "json" ? unescapeJson(text) : text;
}

function partsOf(event: TaskEvent): Part[] {
  if (event.type === "artifact") return event.artifact.parts;
  return ("message" in event && event.message?.parts) || [];
}

/** Gives each such part of the events its start as `text`, for as long as a task's passages could hold more. */
export async function fillInStarts(
  files: FileSource,
  workspaceId: string,
  events: TaskEvent[],
): Promise<void> {
  let room = maxTaskChars;
  for (const event of events) {
    if (event.type === "status" && isEnded(event.state)) room = Math.max(room, 1);
    for (const part of partsOf(event)) {
      const { text, data } = storedIn(part);
      const ref = text ?? data;
      if (!ref || room <= 0) continue;
      part.text = await readStart(files, workspaceId, ref);
      room -= part.text.length;
    }
  }
}
