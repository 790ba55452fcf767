/** What was said in a task, as one text that only grows, cut into passages. */
import type { Part } from "@/lib/content";
import { isEnded } from "@/lib/task-state";
import type { TaskEvent } from "../events";

const passageChars = 4000;
/** What a passage repeats of the one before it. It is more than a query's length, so a match lies within one. */
const overlapChars = 256;
/** So that one document does not crowd out the rest. */
export const maxPartChars = 100_000;
/** After these, only the words that the task ends with are added. */
export const maxPassages = 134;
export const maxTaskChars = maxPassages * passageChars;
const maxTails = 16;

/** The end of a task's text: all that is needed to go on with it. */
export interface Ending {
  /** Of the last passage. */
  number: number;
  text: string;
  /** How each of the latest artifacts ends, by its id, for the next chunk to run on from. */
  tails: [string, string][];
}

/** The passages from the last one on, once more has been said. */
export interface Extension extends Pick<Ending, "tails"> {
  texts: string[];
}

interface Said {
  text: string;
  artifactId?: string;
  runsOn?: boolean;
  endsTask?: boolean;
}

/** Evens out letter case, accents' encoding and white space. It is done here, since a database's locale may know only ASCII. */
export const normalize = (text: string) =>
  text
    .toLowerCase()
    .toUpperCase()
    .normalize()
    .replace(/\s{2,}|[^\S ]/g, " ");

export const unescapeJson = (json: string) => json.replace(/\\(?:(["\\])|[nrt])/g, (_, char) => char ?? " ");

const wordsOf = ({ text, data, filename, url }: Part) => [
  text,
  data === undefined ? undefined : unescapeJson(JSON.stringify(data).slice(0, maxPartChars)),
  filename,
  url,
];

function textOf(parts: Part[] = []): string {
  const all = [];
  for (const part of parts)
    for (const words of wordsOf(part)) if (words != null) all.push(words.slice(0, maxPartChars));
  return all.join(" ");
}

/** The chunks of one artifact become one, whatever came between them. */
function saidIn(events: TaskEvent[]): Said[] {
  const all: Said[] = [];
  const artifacts = new Map<string, Said>();
  for (const event of events) {
    if (event.type === "message") all.push({ text: textOf(event.message.parts) });
    if (event.type === "status") {
      const endsTask = isEnded(event.state);
      all.push({ text: textOf(event.message?.parts), endsTask });
      all.push({ text: textOf([{ text: event.cause }]), endsTask });
    }
    if (event.type === "artifact") {
      const { artifactId, parts } = event.artifact;
      let said = event.append && artifacts.get(artifactId);
      if (!said) all.push((said = { text: "", artifactId, runsOn: event.append }));
      said.text += textOf(parts);
      artifacts.set(artifactId, said);
    }
  }
  return all.filter(({ text }) => text);
}

export function extend(ending: Ending, events: TaskEvent[]): Extension {
  const texts: string[] = [];
  const tails = new Map(ending.tails);
  let last = ending.text;

  for (const { text, artifactId, runsOn, endsTask } of saidIn(events)) {
    const room = Math.max(maxPassages - ending.number - texts.length, endsTask ? 1 : 0) * passageChars;
    if (room === 0) continue;
    const tail = (runsOn && artifactId !== undefined && tails.get(artifactId)) || "";
    const added = normalize(tail + text.slice(0, room));
    // No query holds a line break, so none matches across one.
    last = (tail && last.endsWith(tail) ? last.slice(0, -tail.length) : `${last}\n`) + added;
    for (; last.length > passageChars; last = last.slice(passageChars - overlapChars))
      texts.push(last.slice(0, passageChars));

    if (artifactId === undefined) continue;
    tails.delete(artifactId);
    tails.set(artifactId, added.slice(-overlapChars));
  }
  return { texts: [...texts, last], tails: [...tails].slice(-maxTails) };
}
