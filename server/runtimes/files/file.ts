import type { Part } from "@/lib/content";
import { isTaken, mediaTypeOf, oldExcel, oldWord } from "../media-types";

/** Something is wrong with a file that the caller sent, and the message tells them what. */
export class UnreadableFile extends Error {}

export const isFile = (part: Part) => part.raw !== undefined || part.url !== undefined;

const nameOf = ({ filename }: Part) => (filename ? `The file ${JSON.stringify(filename)}` : "The file");

export const unreadable = (file: Part, problem: string) => new UnreadableFile(`${nameOf(file)} ${problem}`);

export const hasOldFormat = (part: Part) => [oldWord, oldExcel].includes(mediaTypeOf(part) ?? "");

export const oldFormat = "is in an old Office format (.doc or .xls). Save it as .docx or .xlsx.";

function whatItIs(part: Part, mediaType?: string): string {
  if (!isFile(part)) return "";
  if (hasOldFormat(part)) return ` ${nameOf(part)} ${oldFormat}`;
  if (mediaType === "application/octet-stream")
    return ` ${nameOf(part)} needs a mediaType, or a name whose extension says what it is.`;
  return part.filename ? ` ${nameOf(part)} is none of these.` : "";
}

export function whyNotTaken(part: Part, inputModes: readonly string[]): string | undefined {
  if (isTaken(part, inputModes)) return undefined;
  const mediaType = mediaTypeOf(part);
  return `This agent does not take ${mediaType}. It takes ${inputModes.join(", ")}.${whatItIs(part, mediaType)}`;
}
