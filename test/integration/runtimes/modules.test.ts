import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { startBerth, tempDir } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { filePart, host, statusText, tokenPrices } from "@/test/support/hosting";
import { homes, hostIn } from "@/test/support/module-homes";
import { signUp } from "@/test/support/owner";

/** Plain JavaScript that yields whatever events it is sent. */
const puppet = `export default { description: "Obeys.", run: ({ parts }) => parts[0].data };`;

let berth, owner;
beforeAll(async () => {
  const folder = tempDir();
  copyFileSync("examples/modules/word-count.ts", join(folder, "word-count.ts"));
  writeFileSync(join(folder, "puppet.mjs"), puppet);
  berth = await startBerth({ BERTH_MODULES_DIR: folder });
  owner = await signUp(berth.url);
});

describe("the operator's modules", () => {
  const hostModule = (name, options?, fields?) => host(owner, { kind: "module", name, options }, fields);

  test("are listed beside the built-in ones, with their options", async () => {
    const { items } = await owner.api.listModules();
    expect(items.map(({ name, builtIn }) => [name, builtIn])).toEqual([
      ["echo", true],
      ["contract-review", true],
      ["puppet", false],
      ["word-count", false],
    ]);
    expect(items[3]).toMatchObject({
      defaultOptions: { top: 3 },
      optionsSchema: { properties: { top: { type: "integer" } } },
    });
  });

  test("are checked for, with their options, when an agent is saved", async () => {
    await expect(hostModule("word-count", { top: 0 })).rejects.toMatchObject({
      errors: [{ field: "runtime.options.top" }],
    });
    await expect(hostModule("missing")).rejects.toMatchObject({ errors: [{ field: "runtime.name" }] });
  });
});

describe.each(homes)("in %s", (home) => {
  const hostModule = (name, options?, fields?) =>
    hostIn(home, berth)(owner, { kind: "module", name, options }, fields);

  test("echo gives back text, files and data unchanged, whatever their bytes", async () => {
    const parts = [
      { text: "a\u0000\r\nb" },
      filePart(Buffer.of(0xff, 0xfe), { filename: "A.TXT", mediaType: "text/plain" }),
      { url: "https://example.test/never-fetched.zip" },
      { data: { list: [1, null] } },
    ];
    expect((await (await hostModule("echo")).sendParts(parts)).artifacts.map((each) => each.parts)).toEqual([
      parts,
    ]);
  });

  test("an agent's own input modes narrow what its runtime takes", async () => {
    const agent = await hostModule("echo", undefined, { inputModes: ["image/*"] });
    await expect(agent.send("Hi")).rejects.toMatchObject({
      code: -32005,
      message: expect.stringContaining("image/*"),
    });
    expect((await agent.sendParts([filePart("x", { filename: "X.PNG" })])).status.state).toBe(
      "TASK_STATE_COMPLETED",
    );
  });

  describe("an author's modules", () => {
    test("ask, read files and answer, with the agent's options", async () => {
      const agent = await hostModule("Word-Count", { top: 1 });
      expect(statusText(await agent.send("…"))).toBe("Which text?");
      const { artifacts } = await agent.sendParts([filePart("To be or not to", { filename: "hamlet.md" })]);
      expect(artifacts.map(({ parts }) => parts)).toEqual([[{ text: "5 words." }], [{ data: { to: 2 } }]]);
    });

    test("can charge for tokens", async () => {
      const agent = await hostModule("puppet", undefined, { priceMicroUsd: tokenPrices });
      const data = [
        { type: "reserve", inputTokens: 50 },
        { type: "usage", inputTokens: 40, outputTokens: 1 },
      ];
      expect((await agent.sendParts([{ data }])).metadata.berth.receipt.costMicroUsd).toBe(42);
    });

    test.each([
      ["a bare string", "Hello"],
      ["an unknown type", { type: "done" }],
      ["a part with no content", { type: "artifact", artifact: { parts: [{}] } }],
      ["a negative count", { type: "usage", inputTokens: -1, outputTokens: 0 }],
    ])("fail their task by yielding %s", async (_, event) => {
      const agent = await hostModule("puppet");
      const { state, cause } = await agent.inspect((await agent.sendParts([{ data: [event] }])).id);
      expect([state, cause]).toEqual(["failed", expect.stringContaining("not an event")]);
    });
  });

  describe("contract-review", () => {
    const contract = "甲方与乙方签订本合同。\n乙方应赔偿甲方的一切损失。\n因不可抗力不能履行的，免除责任。\n";
    let agent;
    beforeAll(async () => (agent = await hostModule("contract-review")));
    const reviewOf = async (part) =>
      (await agent.sendParts([part])).artifacts.map(({ name, parts }) => ({ name, parts }));

    test("asks for the contract, and then gives findings and suggestions", async () => {
      const asked = await agent.send("请帮我审查一份合同");
      expect([asked.status.state, statusText(asked)]).toEqual([
        "TASK_STATE_INPUT_REQUIRED",
        expect.stringContaining("请发送"),
      ]);

      const task = await agent.send(contract, { taskId: asked.id });
      expect(task.artifacts.map(({ name }) => name)).toEqual(["findings", "suggestions"]);
      expect(task.artifacts[0].parts[0].data.findings).toContainEqual(
        expect.objectContaining({ clause: "unlimited-liability", line: 2 }),
      );
      expect(answerOf(task)).toContain("**争议解决**（缺失，高）");
    });

    test.each([
      ["with a BOM", filePart(`\ufeff${contract}`, { filename: "contract.txt" })],
      ["with CRLF", filePart(contract.replaceAll("\n", "\r\n"), { mediaType: "text/plain" })],
      ["named in capitals", filePart(contract, { filename: "CONTRACT.TXT" })],
      [
        "in a declared charset",
        filePart(Buffer.from(`\ufeff${contract}`, "utf16le"), {
          mediaType: 'Text/Plain; Charset="UTF-16LE"',
        }),
      ],
      ["as a data part", { data: { contract } }],
    ])("reads a contract %s as it reads clean text", async (_, part) => {
      expect(await reviewOf(part)).toEqual(await reviewOf({ text: contract }));
    });

    test.each([
      ["text/plain", "is not valid UTF-8"],
      ["text/plain; charset=klingon", "unknown charset klingon"],
    ])("refuses GBK bytes sent as %s", async (mediaType, why) => {
      const gbk = filePart(Buffer.from("bcd7b7bd", "hex"), { mediaType });
      await expect(agent.sendParts([gbk])).rejects.toMatchObject({
        code: -32602,
        message: expect.stringContaining(why),
      });
    });

    test("gives only the output that the caller accepts", async () => {
      const { artifacts } = await agent.sendParts([{ text: contract }], {
        acceptedOutputModes: ["application/json"],
      });
      expect(artifacts.map(({ name }) => name)).toEqual(["findings"]);
    });
  });
});
