import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import contractReview from "@/server/runtimes/module/contract-review/contract-review";
import { collect } from "@/test/support/caller";

function run(parts, options = {}) {
  const turn = {
    parts,
    options: contractReview.options.parse(options),
    transcript: [],
    accepts: () => true,
    readText: async ({ raw }) => atob(raw),
  };
  return collect(contractReview.run(turn));
}

const review = async (text, options?) => (await run([{ text }], options))[0].artifact.parts[0].data;
const having = (status, { findings }) =>
  findings.filter((each) => each.status === status).map(({ clause }) => clause);

test("a sample contract's gaps and risks are found, gravest first, each risk with its line", async () => {
  const report = await review(readFileSync("examples/contract-review/contract.txt", "utf8"));
  expect(report).toMatchObject({ language: "en", risk: "high" });
  expect(having("missing", report)).toEqual(["force-majeure", "dispute-resolution", "intellectual-property"]);
  expect(having("risky", report)).toEqual(["unlimited-liability", "penalty", "automatic-renewal"]);
  expect(report.findings.find(({ clause }) => clause === "penalty")).toMatchObject({
    line: 9,
    excerpt: "For each day of late delivery the Supplier shall pay a penalty of 5% of the price.",
  });
});

test("a sound Chinese contract has no findings", async () => {
  const report = await review(`
    第一条 甲方应于验收后十日内支付货款。第二条 合同期限为一年，期满不自动续约。
    第三条 违约方应赔偿对方的直接损失。第四条 因不可
    抗力不能履行的，免除责任。第五条 双方负有保密义务，成果的知识产权归甲方。
    第六条 本合同适用中华人民共和国法律，争议提交北京仲裁委员会。任何一方不得单方解除本合同。`);
  expect(report).toMatchObject({ language: "zh", risk: "none", findings: [] });
});

test.each([
  ["The Supplier SHALL have UNLIMITED\n   LIABILITY.", ["unlimited-liability"]],
  ["The parties agree that liability is not unlimited.", []],
  ["This agreement shall not automatically renew.", []],
  ["It shall not lapse, and shall automatically renew.", ["automatic-renewal"]],
  ["The Buyer shall keep a penaltybox.", []],
  ["乙方逾期的，应支付三倍违约金。", ["penalty"]],
  ["甲方对此不承担任何责任。", ["waiver-of-rights"]],
])("%j has the risks %j", async (text, risks) => {
  expect(having("risky", await review(text))).toEqual(risks);
});

test.each([
  ["Neither party is liable for force majeure.", false],
  ["The parties have agreed no force majeure clause.", true],
  ["本合同未约定不可抗力。", true],
])("%j lacks force majeure: %s", async (text, lacks) => {
  expect(having("missing", await review(text)).includes("force-majeure")).toBe(lacks);
});

test.each(["Hello", "Please review my contract.", "Shall I send the contract?", "你好", " "])(
  "%j is asked for a contract",
  async (text) => {
    expect(await run([{ text }])).toMatchObject([{ type: "ask" }]);
  },
);

test("a covering note is not taken for part of the file", async () => {
  const [{ artifact }] = await run([
    { text: "The parties shall need force majeure." },
    { raw: btoa("Goods are sold.") },
  ]);
  expect(having("missing", artifact.parts[0].data)).toContain("force-majeure");
});

test("an owner's list replaces the default one, and its phrases are words, not patterns", async () => {
  const clause = (id, phrases) => ({
    id,
    kind: "required",
    title: { zh: id },
    advice: { zh: "补充" },
    phrases,
  });
  const clauses = [
    clause("audit", ["right * audit"]),
    clause("rate", ["(a+)+ [5%]"]),
    clause("any", ["s.all"]),
  ];
  const report = await review("The Buyer shall have the right at any time to audit (a+)+ [5%].", { clauses });
  expect(report.findings).toMatchObject([{ clause: "any", title: "any", advice: "补充" }]);
  expect(() => run([], { clauses: [clauses[0], clauses[0]] })).toThrow("Each id must be different");
});

test("a contract's markup stays text in the suggestions", async () => {
  const [, { artifact }] = await run([{ text: "The Buyer shall pay a penalty ![x](y) <img>" }]);
  expect(artifact.parts[0].text).toContain("!\\[x\\](y) \\<img\\>");
});

test.each([
  [
    "Delay\nIf the goods come after the date that was agreed with the\nBuyer, a penalty shall be\ndue.",
    "If the goods come after the date that was agreed with the Buyer, a penalty shall be due.",
  ],
  ["The parties agree:\nPenalty\nIt is 5% a day.", "Penalty"],
  ["The Supplier shall pay a pen-\nalty.", "The Supplier shall pay a pen-alty."],
  [
    "乙方未能按照本合同约定的时间和地点交付全部货物的，应当\n向甲方支付罚\n款。",
    "乙方未能按照本合同约定的时间和地点交付全部货物的，应当向甲方支付罚 款。",
  ],
])("an excerpt runs over a wrapped line, and stops at a heading: %j", async (text, excerpt) => {
  expect((await review(text)).findings.find(({ clause }) => clause === "penalty").excerpt).toBe(excerpt);
});

test("a denial holds across a wrapped line of Chinese", async () => {
  const text = "本合同自双方签字盖章之日起生效，有效期为一年，期满后不\n自动续约。";
  expect(having("risky", await review(text))).toEqual([]);
});
