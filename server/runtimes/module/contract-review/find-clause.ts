import type { Clause } from "./clauses";

export interface Evidence {
  /** Both count from 1. */
  document: number;
  line: number;
  excerpt: string;
}

const han = /\p{Script=Han}/u;
/** What `*` stands for: a few words of the same sentence, which do not turn its sense around. */
const fewWords = "(?:(?!\\b(?:not|never)\\b)[^.;。；]){0,60}?";
const excerptReach = 160;

/** Lets a phrase run over a line break, which may hyphenate a word, or fall between any two Chinese characters. */
function wordsPattern(words: string): string {
  const pattern = [...words.trim().replace(/[\s-]+/g, " ")]
    .map((char, index, chars) => {
      if (char === " ") return "[\\s\\-‐‑–]{1,20}";
      if (/[a-z]/i.test(char) && /[a-z]/i.test(chars[index + 1] ?? "")) return `${char}(?:-\\n)?`;
      return han.test(char) ? `${char}\\s{0,20}` : char.replace(/[\\^$.+?()[\]{}|/]/, "\\$&");
    })
    .join("");
  return `${/^\s*\w/.test(words) ? "\\b" : ""}${pattern}${/\w\s*$/.test(words) ? "(?:e?s)?\\b" : ""}`;
}

const clausePattern = ({ phrases }: Clause) =>
  new RegExp(phrases.map((phrase) => phrase.split("*").map(wordsPattern).join(fewWords)).join("|"), "gi");

/**
 * Words just before a match that undo it. "Shall not automatically renew" is no risk, but "not liable
 * for force majeure" is the very clause, so a required one is undone only by words that deny it is there.
 */
const denials = {
  risky:
    /\b(no|not|never|neither|nor|without)(\s+\w+){0,3}\s+$|(不得|不会|不再|不能|不承担|无权|无需|禁止)[^，。；,;]{0,4}$|不$/i,
  required: /\b(no|without|lacks)(\s+(an?|any))?\s+$|(未约定|没有约定|没有|不含|缺少)$/i,
};

/** A line this wide was broken because it was full. A heading or a row of a table is mostly shorter. */
const fullLine = 50;

/** A blank line, or an item such as `2.`, `2.1`, `(a)` or `第二条`. */
const startsAnew = /^(\n|$|(\d+\.[\d.]*|\(?\w{1,3}\)|[-•])\s|第.{1,4}条)/;

const widthOf = (line: string) => line.replace(/\p{Script=Han}/gu, "..").length;

/** Joins the lines that a page's width broke, so that a sentence reads the same in a PDF as in Word. */
function unwrapped(text: string, start: number, end: number): string {
  const from = Math.max(0, start);
  return text.slice(from, end).replace(/-?\n/g, (lineEnd, index: number) => {
    const at = from + index + lineEnd.length;
    const line = text.slice(Math.max(0, at - 1 - fullLine), at - 1).replace(/^.*\n/s, "");
    const next = text.slice(at, at + 20).replace(/^[ \t]+/, "");
    if (!line.trim() || startsAnew.test(next)) return lineEnd;
    const goesOn = /^\p{Ll}/u.test(next);
    if (!goesOn && widthOf(line) < fullLine) return lineEnd;
    if (lineEnd === "-\n") return "-";
    return han.test(line.slice(-1)) || han.test(next.charAt(0)) ? "" : " ";
  });
}

/** The sentence around a match, on one line. */
function excerptOf(text: string, start: number, end: number): string {
  const before = unwrapped(text, start - excerptReach, start)
    .split(/[.;!?]\s|[。；！？\n]/)
    .at(-1);
  const after = /^.*?([.;!?](?=\s|$)|[。；！？]|(?=\n)|$)/s.exec(
    unwrapped(text, end, end + excerptReach),
  )?.[0];
  return `${before}${unwrapped(text, start, end)}${after}`.replace(/\s+/g, " ").trim().toWellFormed();
}

/** The first place where the documents have the clause. */
export function findClause(clause: Clause, documents: readonly string[]): Evidence | undefined {
  const pattern = clausePattern(clause);
  for (const [index, text] of documents.entries()) {
    for (const { 0: found, index: start } of text.matchAll(pattern)) {
      if (denials[clause.kind].test(unwrapped(text, start - 60, start))) continue;
      const line = text.slice(0, start).split("\n").length;
      return { document: index + 1, line, excerpt: excerptOf(text, start, start + found.trimEnd().length) };
    }
  }
  return undefined;
}
