import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { agentSpec } from "@/lib/contracts/agent-spec";
import { exportWorkspace } from "@/server/api/workspace-file/export";
import { readWorkspaceFile } from "@/server/cli/apply/read-file";
import { tempDir } from "@/test/support/cleanup";
import { fullMatrix } from "@/test/support/matrix";
import { trickyText } from "@/test/support/workspace-files";

const root = tempDir();
const folder = join(root, "agents");

async function read(content: string | Buffer, others = {}) {
  for (const [name, bytes] of Object.entries({ ...others, "berth.yaml": content })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return (await readWorkspaceFile(join(folder, "berth.yaml"))).file;
}
const mistakeIn = (...given) =>
  read(...given).then(JSON.stringify, ({ message }) => message.replaceAll(`${folder}/`, ""));

const clean = `agents:
  writer:
    name: Café
    runtime:
      kind: model
      provider: local
      model: "4.10"
      instructions: |
        Be brief.
        Be kind.
    protocol: { replyWith: message }
    cases:
      - { name: "true", message: "007", data: 7, expect: { contains: ["1e3"] } }
`;
const windows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const withFile = (path: string) => clean.replace(/\|\n.*\n.*/, `{ file: '${path}' }`);

test.each([
  ["a BOM and CRLF", windows(clean)],
  ["UTF-16", Buffer.from(windows(clean), "utf16le")],
  ["no quotes", clean.replaceAll('"', "")],
  [
    "words in another letter case",
    clean.replace("model\n", "Model\n").replace("message }", "MESSAGE }").replace("local", "Local"),
  ],
  [
    "fields with nothing after them",
    `providers:\n${clean.replace("    cases:", "    skills:\n    description:\n    cases:")}`,
  ],
  ["a merge", clean.replace("    name: Café", "    <<: [{ name: Café, protocol: {} }, { name: Other }]")],
  ["its instructions in a file from Windows", withFile("prompts\\writer.md")],
])("a file with %s reads like a clean one", async (_, content) => {
  const expected = await read(clean);
  expect(expected.agents.writer).toMatchObject({
    runtime: { model: "4.10" },
    cases: [{ message: "007", data: 7 }],
  });
  expect(await read(content, { "prompts/writer.md": windows("Be brief.\nBe kind.\n") })).toEqual(expected);
});

test("any text is exported as YAML that reads back the same", async () => {
  await fc.assert(
    fc.asyncProperty(trickyText, trickyText, async (description, key) => {
      const options = { [key]: [description, { [description]: key }] };
      const spec = agentSpec.parse({
        name: "A",
        description,
        runtime: { kind: "module", name: "echo", options },
      });
      const agents = new Map([["a", { handle: "a", spec, triggers: [], cases: [] }]]);
      const file = await read(exportWorkspace({ providers: new Map(), mcpServers: new Map(), agents }));
      expect([file.agents.a.description, file.agents.a.runtime.options]).toEqual([description, options]);
    }),
    { seed: 18, numRuns: fullMatrix ? 500 : 100 },
  );
});

test("the manual's file is a valid one", async () => {
  const [, text] = /```yaml\n([^]*?)```/.exec(readFileSync("docs/staging.md", "utf8"));
  expect((await read(text, { "support.md": "Be kind." })).agents.support.runtime.instructions).toBe(
    "Be kind.",
  );
});

const laughs = (use: (name: string) => string) =>
  Array.from({ length: 30 }, (_, i) => `a${i}: &a${i} ${i ? use(`*a${i - 1}`) : "{ x: y }"}`).join("\n");
const withKey = (key: string) => `providers:\n  a:\n    kind: openai\n    apiKey: ${key}`;

test.each([
  [
    clean.replace("instructions", "instuctions"),
    /^berth.yaml:8: agents.writer.runtime.instuctions: .* Did you mean instructions\?$/,
  ],
  [clean.replace("agents", "Agents"), /^berth.yaml:1: .* Did you mean agents\?$/],
  [clean.replace("contains", "contain"), /^berth.yaml:13: .* Did you mean contains\?$/],
  [clean.replace("kind: model", "kind: modle"), /^berth.yaml:5: .*kind: Must be one of: model, remote/],
  [clean.replace("      provider: local\n", ""), /^berth.yaml:4: agents.writer.runtime.provider: Required/],
  [clean.replace("    runtime:", "    name: Twice\n    runtime:"), /^berth.yaml:4: name is given twice/],
  [
    clean + clean.slice(8).replace("writer", "Writer"),
    /^berth.yaml:14: agents.Writer: .*another letter case/,
  ],
  [clean.replace("    name", "\tname"), /^berth.yaml:3: Tabs/],
  [clean.replace("Café", "!include name.txt"), /^berth.yaml:3: .*!include/],
  [clean.replace("data: 7", "data: 12345678901234567890"), /^berth.yaml:13: .*Put it in quotes/],
  [`${clean}---\n${clean}`, /^berth.yaml:14: A second document/],
  [Buffer.from(clean, "latin1"), /not UTF-8/],
  ["# Nothing\n", /^berth.yaml:1: Must be a map/],
  [withKey("sk-hush"), /^berth.yaml:4: providers.a.apiKey: Must name an environment variable(?!.*hush)/],
  [withKey("{ env: berth_token }"), /^berth.yaml:4: .*Must not be BERTH_\*/],
  [withKey("{ env: DATABASE_URL }"), /^berth.yaml:4: .*Must not be BERTH_\*/],
  [withKey("*key"), /^berth.yaml:4: No anchor &key/],
  ["agents: &self { a: *self }", /alias of itself/],
  [laughs((alias) => `[${alias}, ${alias}]`), /too large, with its aliases/],
  [laughs((alias) => `{ <<: [${alias}, ${alias}] }`), /too large, with its aliases/],
  [withFile("missing.md"), /^berth.yaml:8: .*Cannot read missing.md: there is no such file/],
])("mistake %# is named with its line", async (content, message) => {
  expect(await mistakeIn(content)).toMatch(message);
});

test("no file is read from outside the folder, and no hidden one", async () => {
  await read(clean, { ".env": "hush", "../outside.md": "hush" });
  symlinkSync(join(root, "outside.md"), join(folder, "link.md"));
  for (const path of ["../outside.md", join(root, "outside.md"), "link.md", ".env"])
    expect(await mistakeIn(withFile(path)), path).toMatch(/outside this file's folder, or hidden/);
});
