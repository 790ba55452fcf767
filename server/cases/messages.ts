/** Between what a case says and the parts of a message. */
import { textOf, type Message, type Part } from "@/lib/content";
import type { CaseFile, Said } from "@/lib/contracts/cases";
import { mediaTypeOf } from "../runtimes/media-types";

function partOf({ name: filename, mediaType, text, base64 = "", url }: CaseFile): Part {
  if (url !== undefined) return { url, filename, mediaType };
  const raw = (text === undefined ? Buffer.from(base64, "base64") : Buffer.from(text)).toString("base64");
  const file = { raw, filename, mediaType };
  return {
    ...file,
    mediaType: mediaType ?? mediaTypeOf(file) ?? (text === undefined ? undefined : "text/plain"),
  };
}

export const partsOf = ({ message, data, files = [] }: Said): Part[] => [
  ...(message === undefined ? [] : [{ text: message }]),
  ...(data === undefined ? [] : [{ data }]),
  ...files.map(partOf),
];

/** A case has room for one data part, so any further one becomes a JSON file. */
function fileOf({ filename: name, mediaType, raw: base64, url, data }: Part): CaseFile {
  if (data !== undefined) return { name, mediaType: "application/json", text: JSON.stringify(data) };
  return { name, mediaType, base64, url };
}

export function saidIn({ parts }: Message): Said {
  const withData = parts.find(({ data }) => data !== undefined);
  const files = parts.filter((part) => part.text === undefined && part !== withData).map(fileOf);
  return {
    ...(parts.some(({ text }) => text !== undefined) && { message: textOf(parts) }),
    ...(withData && { data: withData.data }),
    ...(files.length > 0 && { files }),
  };
}
