import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { userMessage } from "@/test/support/caller";
import { docx, paragraph, pdf, xlsx } from "@/test/support/documents";
import { filePart, host, modelRuntime, statusText } from "@/test/support/hosting";
import { startHttpServer } from "@/test/support/http-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

let owner, model, runtime, agent;
beforeAll(async () => {
  owner = await signUp((await startBerth()).url);
  model = await startModelServer(() => "Seen");
  runtime = await modelRuntime(owner, model);
  agent = await host(owner, runtime);
});

const send = async (to, parts, fields = {}) =>
  (await to.call("SendMessage", { message: userMessage("", { parts, ...fields }) })).task;
const lastPrompt = () => JSON.stringify(model.requests.at(-1).body.messages);
const asFile = (name, text) => JSON.stringify(`<file name="${name}">\n${text}\n</file>`).slice(1, -1);
const letter = filePart(docx(paragraph("Dear Buyer")), { filename: "a.docx", mediaType: "application/zip" });

describe("a model agent", () => {
  test("reads a CSV as Excel saves it and as Windows labels it", async () => {
    const bytes = Buffer.from("\ufeff名,fee\r\n", "utf16le");
    await send(agent, [filePart(bytes, { filename: "a.csv", mediaType: "application/vnd.ms-excel" })]);
    expect(lastPrompt()).toContain(asFile("a.csv", "名,fee\n"));
  });

  test("reads data: URLs, and gets a picture under its registered type and a PDF whole", async () => {
    const whole = `data:application/pdf;base64,${pdf("Hi").toString("base64")}`;
    await send(agent, [
      { url: "data:text/plain;charset=gbk,%BC%D7", filename: "a.txt" },
      { url: "data:image/jpg;base64,anBn" },
      { url: whole.replace("/pdf", "/x-pdf"), filename: "a.pdf" },
    ]);
    for (const each of [asFile("a.txt", "甲"), "data:image/jpeg;base64,anBn", whole])
      expect(lastPrompt()).toContain(each);
  });

  test.each([
    ["data:application/zip;base64,UEs=", -32005, "does not take application/zip"],
    ["data:text/plain;base64,!", -32602, "not base64"],
    ["data:text/plain,%E9", -32602, "not valid UTF-8"],
  ])("refuses %s when it is sent", async (url, code, why) => {
    await expect(send(agent, [{ url }])).rejects.toMatchObject({
      code,
      message: expect.stringContaining(why),
    });
  });

  test("gets Word and Excel as text, read once, and remembers them in the context", async () => {
    const files = await startHttpServer((_, response) => response.end(xlsx({ Fees: { A1: 120 } })));
    const texts = [asFile("a.docx", "Dear Buyer"), asFile("all fees.xlsx", "Sheet: Fees\n120")];
    model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Sure?" } }] }, "Done", "Still here");
    // A footnote that nothing refers to stands for a logo: the file is past BERTH_CONTEXT_CHARS, and its text short.
    const heavy = filePart(docx(paragraph("Dear Buyer"), randomBytes(150_000).toString("hex")), {
      filename: "a.docx",
    });
    const { id, contextId } = await send(agent, [heavy, { url: `${files.url}/all%20fees.xlsx` }]);
    await agent.send("Yes", { taskId: id });
    for (const text of texts) expect(lastPrompt()).toContain(text);
    const timeline = JSON.stringify(await owner.api.getTimeline({ params: { id } }));
    expect(timeline.match(/"sha256"/g)).toHaveLength(2);

    await agent.send("And now?", { contextId });
    for (const text of [...texts, "And now?"]) expect(lastPrompt()).toContain(text);
  });

  test("rejects a damaged file by name, and answers the next task of the context", async () => {
    const rejected = await send(agent, [filePart("PK", { filename: "broken.docx" })]);
    expect([rejected.status.state, statusText(rejected)]).toEqual([
      "TASK_STATE_REJECTED",
      expect.stringContaining('"broken.docx" is damaged'),
    ]);
    model.play("Hello");
    const next = await agent.send("Hello", { contextId: rejected.contextId });
    expect(next.status.state).toBe("TASK_STATE_COMPLETED");
    expect(lastPrompt()).not.toContain(filePart("PK").raw);
  });

  test("hands a child the file itself", async () => {
    const child = await host(owner, { kind: "module", name: "echo" }, { name: "Echo" });
    const parent = await host(owner, { ...runtime, delegateAgentIds: [child.agent.id] });
    model.play({ toolCalls: [{ name: "agent_echo", input: { message: "See", attachFiles: true } }] }, "Done");
    await send(parent, [letter]);
    const [{ id }] = (await owner.api.listTasks({ query: { agentId: child.agent.id } })).items;
    const [, file] = (await child.inspect(id)).artifacts[0].parts;
    expect(file).toMatchObject({ filename: "a.docx", mediaType: "application/zip" });
    expect(file.file.bytes).toBe(Buffer.from(letter.raw, "base64").length);
  });
});

describe("contract-review", () => {
  const contract = readFileSync("examples/contract-review/contract.txt", "utf8");
  const paragraphs = contract.trim().split("\n\n");
  let reviewer;
  beforeAll(async () => (reviewer = await host(owner, { kind: "module", name: "contract-review" })));
  const review = async (part) =>
    (await send(reviewer, [part])).artifacts.map(({ name, parts }) => ({ name, parts }));

  test("finds in a Word contract, numbered by Word, what it finds in the text", async () => {
    const body = paragraphs.map((text) => (/^\d/.test(text) ? paragraph(text.slice(3), 0) : paragraph(text)));
    const artifacts = await review(filePart(docx(body.join("")), { filename: "contract.docx" }));
    expect(artifacts.map(({ name }) => name)).toEqual(["findings", "suggestions"]);
    expect(artifacts).toEqual(await review({ text: contract }));
  });

  test("finds the same in a PDF, on other lines", async () => {
    const plain = contract.replaceAll("'", "");
    const wrapped = plain.replace(/\n(?=[a-z])/g, " ").replace(/(.{55,}?) /g, "$1\n");
    const findings = async (part) =>
      JSON.stringify((await review(part))[0].parts[0].data, (key, value) => (key === "line" ? 0 : value));
    expect(await findings(filePart(pdf(wrapped), { filename: "a.pdf" }))).toBe(
      await findings({ text: plain }),
    );
  });
});
