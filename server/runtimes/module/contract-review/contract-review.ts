import { setImmediate as letOthersRun } from "node:timers/promises";
import { isFile } from "../../files";
import { withinTimeLimit } from "../../time-limit";
import { defineModule, documentModes, textOf, z, type Json, type Turn } from "../../module/api";
import { clause, type Language } from "./clauses";
import { defaultClauses } from "./default-clauses";
import { findClause } from "./find-clause";
import { buildReport, writeSuggestions } from "./report";

const maxChars = 2_000_000;

const isTooLong = (documents: string[]) => documents.reduce((sum, text) => sum + text.length, 0) > maxChars;

const question = {
  en: "Please send the contract, as text or as a text, Word or PDF file.",
  zh: "请发送需要审查的合同，可以是正文，也可以是文本、Word 或 PDF 文件。",
};

/** Chinese says in one character about what English says in three letters. */
function languageOf(text: string): Language {
  const count = (pattern: RegExp) => text.slice(0, 20_000).match(pattern)?.length ?? 0;
  return count(/\p{Script=Han}/gu) * 3 > count(/[a-z]/gi) ? "zh" : "en";
}

const contractWording =
  /\b(shall|hereby|agrees?|party|parties|between .{1,80} and|(buyer|seller|supplier|client|tenant) (will|must|may))\b|甲方|乙方|双方|买方|卖方|本合同|本协议|第.{1,3}条/i;

/** Tells a contract from a greeting or a request to review one. */
const readsAsContract = (text: string) =>
  text.length >= 300 || (contractWording.test(text) && !/[?？]\s*$/.test(text));

function stringsIn(data: Json | undefined): string[] {
  if (typeof data === "string") return [data];
  return data && typeof data === "object" ? Object.values(data).flatMap(stringsIn) : [];
}

/** Beside a file, text is a covering note: "is force majeure covered?" must not count as the clause. */
async function readDocuments({ parts, readText }: Turn<unknown>): Promise<string[]> {
  const files = parts.filter(isFile);
  if (files.length === 0) {
    const text = parts.flatMap((part) => part.text ?? stringsIn(part.data)).join("\n");
    return readsAsContract(text) ? [text.replace(/\r\n?/g, "\n")] : [];
  }
  // Small files can hold long texts, so none is read once there is too much.
  const documents: string[] = [];
  for (const file of files) {
    const text = await readText(file);
    if (text.trim()) documents.push(text);
    if (isTooLong(documents)) break;
  }
  return documents;
}

export default defineModule({
  description:
    "Checks a contract, in English or Chinese, for required clauses that are missing and risky ones that are present.",
  skills: [
    {
      id: "contract-review",
      name: "Contract review",
      description: "Finds missing and risky clauses in an English or Chinese contract, and suggests changes.",
      tags: ["legal", "contracts"],
      examples: [
        "The Supplier shall deliver by 1 March, and pay a penalty of 5% for each day of delay.",
        "甲方有权随时解除本合同，乙方应赔偿甲方的一切损失。",
      ],
    },
  ],
  inputModes: documentModes,
  outputModes: ["application/json", "text/markdown", "text/plain"],
  options: z.strictObject({
    language: z
      .enum(["auto", "en", "zh"])
      .default("auto")
      .describe("Of the report. `auto` follows the contract."),
    clauses: z
      .array(clause)
      .min(1)
      .max(200)
      .refine((list) => new Set(list.map(({ id }) => id)).size === list.length, "Each id must be different")
      .default(defaultClauses),
  }),

  async *run(turn) {
    const { options, signal } = turn;
    const documents = await readDocuments(turn);
    const language =
      options.language === "auto" ? languageOf(documents[0] ?? textOf(turn.parts)) : options.language;

    if (documents.length === 0) {
      const reviewed = turn.transcript.some(({ kind }) => kind === "artifact");
      if (!reviewed) yield { type: "ask", question: [{ text: question[language] }] };
      return;
    }
    if (isTooLong(documents)) {
      yield {
        type: "reject",
        reason: `The contract is longer than ${maxChars} characters. Send it in parts.`,
      };
      return;
    }

    const checked = [];
    for (const clause of options.clauses) {
      const evidence = withinTimeLimit("Looking for a clause", () => findClause(clause, documents));
      checked.push({ clause, evidence });
      await letOthersRun(undefined, { signal });
    }
    const report = buildReport(checked, language);

    if (turn.accepts("application/json")) {
      const parts = [{ data: report, mediaType: "application/json" }];
      yield { type: "artifact", artifact: { name: "findings", parts }, lastChunk: true };
    }
    const mediaType = ["text/markdown", "text/plain"].find(turn.accepts);
    if (mediaType) {
      const parts = [{ text: writeSuggestions(report), mediaType }];
      yield { type: "artifact", artifact: { name: "suggestions", parts }, lastChunk: true };
    }
  },
});
