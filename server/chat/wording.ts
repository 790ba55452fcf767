/** What a visitor is told when something goes wrong. They are a stranger to the owner's money, keys and settings. */
import mime from "mime";
import type { ChatError } from "@/lib/chat";
import type { BerthError } from "../core/errors";
import type { StopReason } from "../tasks/events";

/** A spent budget and a paused agent read the same. */
export const notTakingMessages = "This chat is not taking messages at the moment. Please try again later.";

export const stopNotices: Record<StopReason, string> = {
  canceled: "Stopped.",
  unpaid: notTakingMessages,
  limit: "The answer could not be finished. Try asking for less at once.",
  expired: "This waited too long, and was closed. Send a new message to start again.",
  fault: "Something went wrong while answering. Please try again.",
};

const kindNames: Record<string, string> = { text: "text", image: "picture", audio: "sound", video: "video" };

/** `application/pdf` → "PDF", and `image/*` → "picture". */
const kindOf = (mode: string) =>
  (mode === "text/plain" ? undefined : mime.getExtension(mode)?.toUpperCase()) ??
  kindNames[mode.replace(/\/.*/, "")] ??
  mode;

const anyOf = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** The engine would list media types, which mean nothing to a visitor. */
export const fileNotTaken = (filename: string, inputModes: string[]) =>
  `This chat cannot read “${filename}”. It takes ${anyOf.format(new Set(inputModes.map(kindOf)))} files.`;

/** Only what is about the visitor's own message is passed on as it was said. */
export function chatErrorOf({ code, message, retryAfterSeconds = 1 }: BerthError): ChatError {
  switch (code) {
    case "unauthenticated":
      return {
        code: "link-ended",
        message: "This chat link no longer works. Ask whoever gave it to you for a new one.",
      };
    case "task-not-found":
    case "not-found":
      return { code: "not-found", message: "That is not part of this conversation, or is no longer kept." };
    case "task-ended":
    case "task-not-cancelable":
      return {
        code: "task-ended",
        message: "That question was closed in the meantime. Send your message again to go on.",
      };
    case "invalid":
    case "unsupported-content":
      return { code: "refused", message: message.replace(/^message\.parts\S+ /, "") };
    case "too-large":
      return {
        code: "refused",
        message: "That is more than this chat can take. Try a shorter message or smaller files.",
      };
    case "forbidden":
    case "unsupported-operation":
      return { code: "refused", message: notTakingMessages };
    case "rate-limited":
      return {
        code: "rate-limited",
        message: `Too many messages just now. Please try again in ${retryAfterSeconds} s.`,
      };
    default:
      return { code: "unavailable", message: "The chat could not be reached just now. Please try again." };
  }
}
