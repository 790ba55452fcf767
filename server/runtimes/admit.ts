import type { Part } from "@/lib/content";
import { BerthError, invalid } from "../core/errors";
import { decodeText, fromDataUrl, isTextFile, UnreadableFile, whyNotTaken } from "./files";
import { isAmong } from "./media-types";
import type { Profile } from "./runner";

/** Runs a check on one field of a part, and refuses the message if the file turns out unreadable. */
function checking<Result>(index: number, field: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    throw error instanceof UnreadableFile
      ? invalid(`message.parts[${index}].${field}`, error.message)
      : error;
  }
}

export function admitParts({ inputModes }: Profile, parts: readonly Part[]): void {
  // Such an agent may pass a data: URL on unread, whatever it holds.
  if (inputModes.includes("*/*")) return;
  parts.forEach((part, index) => {
    const sent = checking(index, "url", () => fromDataUrl(part));
    const message = whyNotTaken(sent, inputModes);
    if (!message) return;
    const fields = [{ field: `message.parts[${index}].mediaType`, message }];
    throw new BerthError("unsupported-content", message, { fields });
  });
}

export function admitTextFiles(parts: readonly Part[]): void {
  parts.forEach((part, index) => {
    checking(index, part.url === undefined ? "raw" : "url", () => {
      const file = fromDataUrl(part);
      if (file.raw !== undefined && isTextFile(file)) decodeText(file);
    });
  });
}

export function admitOutputModes({ outputModes }: Profile, accepted: readonly string[]): void {
  if (accepted.length === 0 || outputModes.some((mode) => isAmong(mode, accepted))) return;
  const message = `This agent gives ${outputModes.join(", ")}, and acceptedOutputModes has none of them.`;
  const fields = [{ field: "configuration.acceptedOutputModes", message }];
  throw new BerthError("unsupported-content", message, { fields });
}
