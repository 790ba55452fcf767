import type { Part } from "@/lib/content";
import { BerthError, invalid } from "../core/errors";
import { decodeText, isTextFile, UnreadableFile, whyNotTaken } from "./files";
import { isAmong } from "./media-types";
import type { Profile } from "./runner";

export function admitParts({ inputModes }: Profile, parts: readonly Part[]): void {
  parts.forEach((part, index) => {
    const message = whyNotTaken(part, inputModes);
    if (!message) return;
    const fields = [{ field: `message.parts[${index}].mediaType`, message }];
    throw new BerthError("unsupported-content", message, { fields });
  });
}

export function admitTextFiles(parts: readonly Part[]): void {
  parts.forEach((part, index) => {
    try {
      if (part.raw !== undefined && isTextFile(part)) decodeText(part);
    } catch (error) {
      throw error instanceof UnreadableFile ? invalid(`message.parts[${index}].raw`, error.message) : error;
    }
  });
}

export function admitOutputModes({ outputModes }: Profile, accepted: readonly string[]): void {
  if (accepted.length === 0 || outputModes.some((mode) => isAmong(mode, accepted))) return;
  const message = `This agent gives ${outputModes.join(", ")}, and acceptedOutputModes has none of them.`;
  const fields = [{ field: "configuration.acceptedOutputModes", message }];
  throw new BerthError("unsupported-content", message, { fields });
}
