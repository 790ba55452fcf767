/** Makes one answer of several messages. Nothing on the wire says how they belong together, so their text must. */
import { appendChunk, type Artifact, type Part } from "@/lib/content";

export const runOn = (parts: readonly Part[]) => parts.map(({ text = "" }) => text).join("");

export const isBlank = (parts: readonly Part[]) => parts.every(({ text }) => text?.trim() === "");

/** As Google ADK and Pydantic AI mark a model's reasoning, and ADK its tool calls. */
const isInner = ({ metadata }: Part) =>
  Boolean(metadata?.adk_thought ?? metadata?.adk_type) || metadata?.type === "thinking";

/** Such as "Looking up the rates…". */
export const isReport = (parts: readonly Part[]) =>
  parts.length === 1 && /^\p{Lu}\p{Ll}+ing\b[^\n.!?]*(\.\.\.|…)$/u.test(runOn(parts));

/** A chunk of a text leaves a space on one side of the cut, or cuts into a word. */
const startsAnew = (before: string, text: string) =>
  / \S+$/.test(before.slice(-100)) && /^\p{Lu}/u.test(text);

/** The last message says it all: each has repeated the one before, or it repeats them together. */
function endsWithTheWhole(texts: string[]): boolean {
  const [first = "", second = ""] = texts;
  const grows = second.length > first.length && texts.every((text, i) => text.startsWith(texts[i - 1] ?? ""));
  // A short chunk, such as a digit, may well come twice.
  const last = texts.at(-1)?.trim() ?? "";
  const repeats = (texts.length > 2 || /\s/.test(last)) && last === texts.slice(0, -1).join("").trim();
  return grows || repeats;
}

export function joinMessages(messages: readonly Part[][]): Part[] {
  const said = messages
    .map((parts) => parts.filter((part) => !isInner(part) && part.text !== ""))
    .filter((parts) => parts.length > 0)
    // Bare data that is followed by more is a report on the work.
    .filter((parts, i, all) => i === all.length - 1 || parts.some(({ data }) => data === undefined));
  const start = said.findIndex((parts, i) => !isReport(parts) || /^ /.test(runOn(said[i + 1] ?? [])));
  const pieces = start < 0 ? [] : said.slice(start);

  const texts = pieces.map(runOn).filter(Boolean);
  if (endsWithTheWhole(texts)) {
    const whole = pieces.findLast(runOn);
    return pieces.flatMap((parts) => (parts === whole ? parts : parts.filter(({ text }) => !text)));
  }
  const areApart = texts.every((text, i) => i === 0 || startsAnew(texts[i - 1] ?? "", text));
  if (areApart) return pieces.flat();
  // The first chunk's media type and metadata stand for all.
  return asChunks(
    pieces.flat().map((part, i, all) => (part.text && all[i - 1]?.text ? { text: part.text } : part)),
  );
}

/** The parts as they would be had each come as a chunk. */
export const asChunks = (parts: readonly Part[]) =>
  parts.reduce((sum, part) => appendChunk(sum, { ...sum, parts: [part] }), {
    artifactId: "",
    parts: [],
  } as Artifact).parts;

/** A task's last words are its answer, unless they are only the last chunk of what came before. */
export function withLastWords(messages: readonly Part[][], last: Part[]): Part[] {
  const joined = joinMessages(messages);
  if (isBlank(last)) return joined;
  const [before, text] = [runOn(joined), runOn(last)];
  const isCut = before.endsWith(" ") || text.startsWith(" ");
  const repeats = text.includes(before.trim()) || before.trim().endsWith(text.trim());
  return isCut && !repeats ? joinMessages([...messages, last]) : last;
}
