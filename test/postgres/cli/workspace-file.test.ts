import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, launchBerth, runBerth, startBerth, tempDir } from "@/test/support/berth";
import { fullMatrix } from "@/test/support/matrix";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

const berth = await startBerth();

async function newWorkspace() {
  const owner = await signUp(berth.url);
  const settings = { BERTH_URL: berth.url, BERTH_TOKEN: owner.token };
  const folder = tempDir();
  const file = join(folder, "berth.yaml");
  const run = (args: string[], more = {}) => runBerth(args, { ...settings, ...more });
  const apply = (text: string, args = [], more = {}) => (
    writeFileSync(file, text),
    run(["apply", file, ...args], more)
  );
  return { ...owner, settings, folder, file, run, apply };
}

test("the example is applied, passes its cases, and is exported as a file that changes nothing", async () => {
  // It knows only what the example's files have told it.
  const model = await startModelServer(({ body, lastText }) => {
    if (lastText.includes('"rubric"'))
      return JSON.stringify({ reason: "It does.", passed: lastText.includes("A used item") });
    return JSON.stringify(body.messages);
  });
  const { folder, file, run, apply } = await newWorkspace();
  cpSync("examples/support-desk", folder, { recursive: true });

  const applied = await apply(readFileSync(file, "utf8").replace("http://localhost:11434/v1", model.baseUrl));
  expect(applied).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\+ agent support\n[^]*Applied: 7 created/),
  });
  const [greeter, support, exported] = await Promise.all([
    run(["eval", "Greeter"]),
    run(["eval", "support"]),
    run(["export"]),
  ]);
  expect(greeter).toMatchObject({ code: 0, stdout: expect.stringMatching(/greets +passed/) });
  expect(support).toMatchObject({ code: 0, stdout: expect.stringMatching(/model-judged\n +3 of 3 passed/) });
  expect(await apply(exported.stdout, ["--prune"])).toEqual({ code: 0, stdout: "No changes.\n", stderr: "" });
});

test("apply shows where each variable goes, and names the line of what the server refuses", async () => {
  const { file, apply, api } = await newWorkspace();
  const text = `providers:
  openai: { kind: openai, apiKey: { env: MY_KEY } }
agents:
  writer:
    name: Writer
    runtime:
      kind: model
      provider: openai
      model: gpt-5
    triggers: [{ kind: webhook, name: Push }]
`;
  const [unset, misspelt] = [
    await apply(text, ["--dry-run"]),
    await apply(text.replace("provider: openai", "provider: opnai"), [], { MY_KEY: "hush" }),
  ];
  expect(unset).toMatchObject({ code: 1, stderr: expect.stringContaining("To apply this, set MY_KEY.") });
  expect(unset.stdout).toContain("$MY_KEY goes to https://api.openai.com (NOT SET)");
  expect(misspelt.code).toBe(1);
  expect(misspelt.stderr).toContain(
    `${file}:8: agents.writer.runtime.provider: The file and the workspace have no provider opnai. Did you mean openai?`,
  );
  expect((await api.listProviders()).items).toEqual([]);

  const { code, stdout, stderr } = await apply(text, [], { MY_KEY: "hush" });
  expect([code, (await api.listProviders()).items[0].hasApiKey]).toEqual([0, true]);
  expect(stdout + stderr).not.toMatch(/hush|\/hooks\//);
});

test("eval exits with 1 and says why, in JUnit too, until a draft passes", async () => {
  const { folder, run, apply, api } = await newWorkspace();
  const model = await startModelServer(({ body }) => `${body.model} <&>\u0007`);
  await apply(`providers: { local: { kind: openai-compatible, baseUrl: "${model.baseUrl}" } }
agents:
  writer:
    name: Writer
    runtime: { kind: model, provider: local, model: old }
    cases:
      - { name: 'is "new"', message: Hi, expect: { contains: new } }
      - { name: answers, message: Hi }`);
  const report = join(folder, "junit.xml");
  const [failed, unknown] = await Promise.all([
    run(["eval", "writer", "--junit", report]),
    run(["eval", "writter"]),
  ]);
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/is "new" +FAILED[^]*1 of 2 passed[^]*Expected: Contains “new”/),
  });
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining("Did you mean writer?") });
  const xml = readFileSync(report, "utf8");
  expect(xml).toContain('<testsuite name="writer.live" tests="2" failures="1" errors="0">');
  expect(xml).toMatch(/name="is &quot;new&quot;"[^]*<failure[^]*old &lt;&amp;&gt;\ufffd/);

  const [agent] = (await api.listAgents()).items;
  await api.saveDraft({ params: agent, body: { ...agent, runtime: { ...agent.runtime, model: "new" } } });
  const [both, live] = await Promise.all([run(["eval", "writer"]), run(["eval", "writer", "--live"])]);
  expect(both).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Version 1 +Draft 1\nis "new" +FAILED.* passed/),
  });
  expect(live.code).toBe(1);
});

test.runIf(fullMatrix)("eval that is interrupted stops its run", async () => {
  const { settings, apply, api } = await newWorkspace();
  const model = await startModelServer(() => ({ text: [gate()] }));
  await apply(`providers: { local: { kind: openai-compatible, baseUrl: "${model.baseUrl}" } }
agents: { slow: { name: Slow, runtime: { kind: model, provider: local, model: m }, cases: [{ name: a, message: Hi }] } }`);
  const command = await launchBerth(["eval", "slow"], settings);
  await eventually(() => command.text.stderr.includes("0 of 1 done"));
  await command.kill("SIGTERM");
  expect((await command.exited).code).toBe(1);
  expect((await api.listTasks()).items).toMatchObject([{ state: "canceled" }]);
});
