import { inLanguage, type Clause, type Language } from "./clauses";
import type { Evidence } from "./find-clause";

const severities = ["high", "medium", "low"] as const;

const words = {
  en: {
    heading: "Contract review",
    summary: (missing: number, risky: number) =>
      `Required clauses missing: ${missing}. Risky clauses found: ${risky}.`,
    clean: "Every required clause is there, and no risky one was found.",
    missing: "missing",
    risky: "risky",
    severity: { high: "high", medium: "medium", low: "low" },
    item: (title: string, status: string, severity: string) => `**${title}** (${status}, ${severity}): `,
    line: (line: number) => `Line ${line}: `,
    caveat: "This checks wording against a list of clauses. It is not legal advice.",
  },
  zh: {
    heading: "合同审查意见",
    summary: (missing: number, risky: number) => `缺少必备条款 ${missing} 项，发现风险条款 ${risky} 项。`,
    clean: "必备条款齐全，未发现风险条款。",
    missing: "缺失",
    risky: "有风险",
    severity: { high: "高", medium: "中", low: "低" },
    item: (title: string, status: string, severity: string) => `**${title}**（${status}，${severity}）：`,
    line: (line: number) => `第 ${line} 行：`,
    caveat: "本意见仅依据条款清单核对措辞，不构成法律意见。",
  },
};

/** The findings, gravest first, and the required clauses that are in order. */
export function buildReport(checked: { clause: Clause; evidence?: Evidence }[], language: Language) {
  const named = ({ id, title }: Clause) => ({ clause: id, title: inLanguage(title, language) });
  const findings = checked
    .filter(({ clause, evidence }) => (clause.kind === "risky") === (evidence !== undefined))
    .map(({ clause, evidence }) => ({
      ...named(clause),
      status: evidence ? ("risky" as const) : ("missing" as const),
      severity: clause.severity,
      ...evidence,
      advice: inLanguage(clause.advice, language),
    }))
    .sort((one, other) => severities.indexOf(one.severity) - severities.indexOf(other.severity));
  const present = checked.flatMap(({ clause, evidence }) =>
    clause.kind === "required" && evidence ? [{ ...named(clause), ...evidence }] : [],
  );
  const risky = findings.filter(({ status }) => status === "risky").length;
  return {
    language,
    risk: findings[0]?.severity ?? "none",
    summary: { missing: findings.length - risky, risky, present: present.length },
    findings,
    present,
  };
}

const escapeMarkdown = (text: string) => text.replace(/[\\`*_[\]<>]/g, "\\$&");

export function writeSuggestions({ language, summary, findings }: ReturnType<typeof buildReport>): string {
  const say = words[language];
  const items = findings.map(({ title, status, severity, advice, line, excerpt }, index) => {
    const quote = line && excerpt ? `\n    > ${say.line(line)}${escapeMarkdown(excerpt)}` : "";
    return `${index + 1}. ${say.item(title, say[status], say.severity[severity])}${advice}${quote}`;
  });
  const verdict = findings.length > 0 ? say.summary(summary.missing, summary.risky) : say.clean;
  return [`# ${say.heading}`, verdict, ...items, say.caveat].join("\n\n");
}
