import type { Part } from "@/lib/content";
import { bringsHistory } from "../../tasks/history";
import type { TranscriptEntry } from "../../tasks/runtime";
import { isFile } from "../files";
import { isTaken } from "../media-types";
import { anyMode } from "../runner";
import type { Step } from "./step";

function saidIn(entry: TranscriptEntry): { speaker: string; parts: Part[] }[] {
  if (entry.kind === "artifact") return [{ speaker: "assistant", parts: entry.artifact.parts }];
  if (entry.kind !== "message") return [];
  const { role, metadata, parts } = entry.message;
  if (role === "ROLE_AGENT") return [{ speaker: "assistant", parts }];
  return [{ speaker: metadata?.role === "system" ? "system" : "user", parts }];
}

const asText = (part: Part) =>
  part.text ?? (isFile(part) ? `[The file ${part.filename ?? "sent here"}]` : JSON.stringify(part.data));

/**
 * A2A has no place for a history, so a context that is new to the remote agent is told it in words. They share a
 * part with the message's text, since many agents read only the first.
 */
export async function withHistory({ transcript, agent, earlierTasks }: Step["input"], parts: Part[]) {
  if (!bringsHistory(transcript)) return parts;
  const exchanges = (await earlierTasks()).map((entries) => entries.flatMap(saidIn));
  const told = exchanges
    .flat()
    .map(({ speaker, parts }) => `<${speaker}>\n${parts.map(asText).join("\n")}\n</${speaker}>`);
  // What got no reply may have been refused for its files, and would be again.
  const files = exchanges
    .filter((said) => said.length > 1)
    .flatMap((said) => said.flatMap(({ parts }) => parts))
    .filter((part) => isFile(part) && isTaken(part, agent.spec.inputModes ?? anyMode));

  const history = `<conversation_so_far>\n${told.join("\n")}\n</conversation_so_far>`;
  const [first, ...rest] = parts;
  return first?.text === undefined
    ? [{ text: history }, ...parts, ...files]
    : [{ ...first, text: `${history}\n\n${first.text}` }, ...rest, ...files];
}
