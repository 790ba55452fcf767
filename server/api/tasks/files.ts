import { createHash } from "node:crypto";
import type { Part } from "@/lib/content";
import type { ShownPart } from "@/lib/contracts/timeline";
import { noSuch, type Actor } from "../../accounts/actor";
import type { TaskEvent } from "../../tasks/events";
import { attachment } from "../attachment";
import type { ApiDeps } from "../handler";

/** Made from its name and content, so that it is the same in the task and in the timeline. */
const fileIdOf = ({ raw = "", filename = "" }: Part) =>
  createHash("sha256").update(raw).update(`/${filename}`).digest("hex").slice(0, 32);

export function showPart(part: Part): ShownPart {
  const { raw, ...rest } = part;
  return raw === undefined
    ? rest
    : { ...rest, file: { id: fileIdOf(part), bytes: Buffer.byteLength(raw, "base64") } };
}

/** A message or an artifact, with its files named rather than carried. */
export const withoutBytes = <Holder extends { parts: Part[] }>({ parts, ...rest }: Holder) => ({
  ...rest,
  parts: parts.map(showPart),
});

function partsOf(event: TaskEvent): Part[] {
  if (event.type === "artifact") return event.artifact.parts;
  if (event.type === "note" && event.note.kind === "tool-result") return event.note.files ?? [];
  return ("message" in event && event.message?.parts) || [];
}

/** Looks in the log, which also has the files that a later event replaced. */
export async function downloadFile({ tasks }: ApiDeps, { workspaceId }: Actor, id: string, fileId: string) {
  await tasks.get({ workspaceId }, id);
  for (let seq = 0; ;) {
    const events = await tasks.readLog(id, seq, 500);
    const parts = events.flatMap(({ event }) => partsOf(event));
    const file = parts.find((part) => part.raw !== undefined && fileIdOf(part) === fileId);
    // Never under the type that the caller gave it: a browser might run that.
    if (file)
      return attachment(
        Buffer.from(file.raw ?? "", "base64"),
        file.filename || "file",
        "application/octet-stream",
      );
    seq = events.at(-1)?.seq ?? noSuch("file");
  }
}
