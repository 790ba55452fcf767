import { Readable } from "node:stream";
import type { Part } from "@/lib/content";
import type { ShownPart } from "@/lib/contracts/timeline";
import { noSuch, type Actor } from "../../accounts/actor";
import { describeFile, storedIn } from "../../files/refs";
import type { Engine } from "../../tasks/engine";
import type { TaskEvent } from "../../tasks/events";
import { attachment } from "../attachment";
import type { ApiDeps } from "../handler";

export const fileOf = (part: Part) =>
  part.raw === undefined ? storedIn(part).raw?.file : describeFile(part.raw, part.filename);

export function showPart(part: Part): ShownPart {
  const { raw: _, ...rest } = part;
  return { ...rest, file: fileOf(part) };
}

/** A message or an artifact, with its files named rather than carried. */
export const withoutBytes = <Holder extends { parts: Part[] }>({ parts, ...rest }: Holder) => ({
  ...rest,
  parts: parts.map(showPart),
});

function partsOf(event: TaskEvent): Part[] {
  if (event.type === "artifact") return event.artifact.parts;
  if (event.type === "message")
    return [event.message, ...(event.history ?? [])].flatMap(({ parts }) => parts);
  if (event.type === "note" && event.note.kind === "tool-result") return event.note.files ?? [];
  return ("message" in event && event.message?.parts) || [];
}

/** Looks in the log, which also has the files that a later event replaced. */
async function findFile({ tasks }: ApiDeps, taskId: string, fileId: string): Promise<Part> {
  for (let seq = 0; ;) {
    const events = await tasks.readLog(taskId, seq, 500);
    const part = events.flatMap(({ event }) => partsOf(event)).find((part) => fileOf(part)?.id === fileId);
    if (part) return part;
    seq = events.at(-1)?.seq ?? noSuch("file");
  }
}

async function bodyOf({ files }: Engine, workspaceId: string, part: Part): Promise<BodyInit> {
  const ref = storedIn(part).raw;
  if (ref?.encoding !== "base64")
    return Buffer.from((await files.withContent(workspaceId, part)).raw ?? noSuch("file"), "base64");
  const chunks = (await files.stream(workspaceId, ref)) ?? noSuch("file");
  return Readable.toWeb(Readable.from(chunks, { objectMode: false })) as ReadableStream;
}

/** Never under the type that the caller gave it: a browser might run that. */
export const fileResponse = async (tasks: Engine, workspaceId: string, part: Part) =>
  attachment(await bodyOf(tasks, workspaceId, part), part.filename || "file", "application/octet-stream");

export async function downloadFile(deps: ApiDeps, { workspaceId }: Actor, id: string, fileId: string) {
  await deps.tasks.get({ workspaceId }, id);
  return fileResponse(deps.tasks, workspaceId, await findFile(deps, id, fileId));
}
