import { Ajv } from "ajv";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { authoredFile } from "@/lib/contracts/workspace-file";
import { readYaml } from "@/server/cli/apply/read-yaml";
import { startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { connectedAgent, programOf, startConnector } from "@/test/support/connector";
import { fullMatrix } from "@/test/support/matrix";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";
import { startRemoteAgent } from "@/test/support/remote-agent";
import { workspaceFiles } from "@/test/support/workspace-files";

const berth = await startBerth();
await signUp(berth.url);

/** An owner of an empty workspace. */
async function newWorkspace(url = berth.url) {
  const owner = await signUp(url);
  const { api } = owner;
  return {
    ...owner,
    export: async () => (await api.exportWorkspace()).text(),
    apply: (file, more = {}) => api.applyFile({ body: { file, ...more } }),
    agent: async (handle) => (await api.listAgents()).items.find((each) => each.handle === handle),
  };
}

const read = (text: string) => readYaml(text, authoredFile).value;
const summary = ({ changes }) => changes.map(({ action, kind, name }) => `${action} ${kind} ${name}`);
const everySecret = (text: string) =>
  Object.fromEntries([...text.matchAll(/^ +env: (\w+)$/gm)].map(([, name]) => [name, "whsec_c2VjcmV0"]));

const echo = { name: "Echo", runtime: { kind: "module", name: "echo" } };
const local = { kind: "openai-compatible", baseUrl: "http://127.0.0.1:1/v1" };
const writer = { name: "Writer", runtime: { kind: "model", provider: "local", model: "m" } };

describe("an export", () => {
  test("applied to an empty installation gives the same file, and agents of every kind that answer", async () => {
    const model = await startModelServer(
      ({ lastText }) =>
        lastText === "Hi" ? { toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] } : `Sum ${lastText}`,
      { apiKey: "hush-model" },
    );
    const mcp = await startMcpServer({ token: "hush-tools" });
    const remote = await startRemoteAgent((text, say) => say(`Far ${text}`));
    const staging = await newWorkspace();
    const { api } = staging;
    const provider = await api.createProvider({
      body: { ...local, name: "Local", baseUrl: model.baseUrl, apiKey: "hush-model" },
    });
    const server = await api.createMcpServer({
      body: { name: "Tools", url: mcp.url, headers: { Authorization: "Bearer hush-tools" } },
    });
    const helper = await staging.createAgent();
    const adder = await staging.createAgent({
      name: "Adder",
      runtime: {
        kind: "model",
        providerId: provider.id,
        model: "m",
        instructions: "Add.\nBe brief.\n",
        tools: [{ serverId: server.id, name: "add" }],
        delegateAgentIds: [helper.id],
      },
    });
    await staging.createAgent({
      name: "Far",
      runtime: { kind: "remote", url: remote.url, auth: { type: "bearer", token: "hush-far" } },
    });
    await connectedAgent(staging, {}, { name: "Laptop", models: [{ providerId: provider.id, model: "m" }] });
    await api.createTrigger({
      params: adder,
      body: { kind: "webhook", name: "Push", signature: "github", secret: "hush-hook" },
    });
    await api.createTrigger({
      params: adder,
      body: { kind: "schedule", name: "Daily", cron: "0 9 * * *", message: "Hi" },
    });
    await api.createCase({ params: adder, body: { name: "adds", message: "Hi", expect: { contains: "3" } } });

    const text = await staging.export();
    expect(text).not.toMatch(/hush|[\da-f]{8}-[\da-f]{4}/);
    expect(text).toContain("      instructions: |\n        Add.\n        Be brief.\n");
    expect(await staging.apply(read(text))).toMatchObject({ changes: [] });

    const production = await newWorkspace((await startBerth()).url);
    const secrets = {
      PROVIDER_LOCAL_API_KEY: "hush-model",
      MCP_TOOLS_AUTHORIZATION: "Bearer hush-tools",
      AGENT_FAR_TOKEN: "hush-far",
      TRIGGER_ADDER_PUSH_SECRET: "hush-hook",
    };
    const plan = await production.apply(read(text), { secrets });
    expect(plan.variables.map(({ name, origin }) => [name, origin]).sort()).toEqual([
      ["AGENT_FAR_TOKEN", new URL(remote.url).origin],
      ["MCP_TOOLS_AUTHORIZATION", new URL(mcp.url).origin],
      ["PROVIDER_LOCAL_API_KEY", new URL(model.baseUrl).origin],
      ["TRIGGER_ADDER_PUSH_SECRET", null],
    ]);
    expect(await production.export()).toBe(text);

    const keys = {};
    for (const handle of ["echo", "adder", "far", "laptop"])
      keys[handle] = await production.issueKey((await production.agent(handle)).id);
    const { token } = await production.api.createConnectorToken({
      params: await production.agent("laptop"),
      body: { name: "Mine" },
    });
    await startConnector(
      new URL(keys.laptop.cardUrl).origin,
      token,
      programOf({
        *run() {
          yield { type: "text", text: "Near" };
        },
      }),
    );
    const answers = await Promise.all(
      Object.values(keys).map(async (key) => answerOf(await caller(key).send("Hi"))),
    );
    expect(answers).toEqual(["Hi", "Sum 3", "Far Hi", "Near"]);
    expect(remote.requests[0].headers.authorization).toBe("Bearer hush-far");
  });

  // Each seed is a test of its own, since a run signs up twice and takes about a second.
  test.each(fullMatrix ? [18, 19, 20, 21, 22, 23, 24, 25, 26] : [18])(
    "of any workspace comes back the same, fits the published schema, and changes nothing the second time (seed %i)",
    async (seed) => {
      const { api } = await newWorkspace();
      const fits = new Ajv({ strict: false, validateFormats: false, unicodeRegExp: true }).compile(
        await api.getFileSchema(),
      );
      await fc.assert(
        fc.asyncProperty(workspaceFiles, async (file) => {
          const [from, to] = [await newWorkspace(), await newWorkspace()];
          await from.apply(file, { secrets: { SECRET: "whsec_c2VjcmV0" } });
          const text = await from.export();
          expect(fits(parse(text)) || fits.errors).toBe(true);
          expect(summary(await from.apply(read(text), { prune: true }))).toEqual([]);

          await to.apply(read(text), { secrets: everySecret(text) });
          expect(await to.export()).toBe(text);
          expect(
            summary(await to.apply(file, { secrets: { SECRET: "whsec_c2VjcmV0" }, prune: true })),
          ).toEqual([]);
        }),
        { seed, numRuns: fullMatrix ? 12 : 4, endOnFailure: true },
      );
      expect(fits({ agents: { echo: { ...echo, descripton: "" } } })).toBe(false);
    },
  );
});

describe("applying", () => {
  test("says what it changes, and a dry run leaves no trace", async () => {
    const { apply, api, agent, issueKey, export: exported } = await newWorkspace();
    const model = await startModelServer(({ body }) => body.model);
    const providers = { local: { ...local, baseUrl: model.baseUrl } };
    const withModel = (name) => ({
      providers,
      agents: { writer: { ...writer, runtime: { ...writer.runtime, model: name } } },
    });
    await apply(withModel("first"));
    const before = [await exported(), await api.listAudit()];

    const { changes } = await apply(withModel("dry"), { dryRun: true });
    expect(changes).toEqual([
      { action: "update", kind: "agent", name: "writer", details: ["model from “first” to “dry”"] },
    ]);
    expect([await exported(), await api.listAudit()]).toEqual(before);

    await apply(withModel("second"));
    const { id, version } = await agent("writer");
    expect([version, answerOf(await caller(await issueKey(id)).send("Hi"))]).toEqual([2, "second"]);
  });

  test.each([
    [
      "runtime.provider",
      /no provider locl. Did you mean local\?/,
      { runtime: { ...writer.runtime, provider: "locl" } },
    ],
    ["runtime.delegates[0]", /no agent ghost/, { runtime: { ...writer.runtime, delegates: ["ghost"] } }],
    ["runtime.name", /module/, { runtime: { kind: "module", name: "missing" } }],
    [
      "triggers[0].secret",
      /UNSET is not set/,
      { triggers: [{ kind: "webhook", name: "A", signature: "github", secret: { env: "UNSET" } }] },
    ],
    [
      "cases[0].expect.schema",
      /type/,
      { cases: [{ name: "A", message: "Hi", expect: { schema: { type: "thing" } } }] },
    ],
  ])("does nothing if the last agent's %s is wrong", async (field, message, fields) => {
    const { apply, export: exported } = await newWorkspace();
    const file = { providers: { local }, agents: { echo, last: { ...writer, ...fields } } };
    expect(await refusal(apply(file))).toMatchObject({
      fields: [`file.agents.last.${field}`],
      message: expect.stringMatching(message),
    });
    expect(await exported()).toBe("{}\n");
  });

  test("deletes only when asked to", async () => {
    const { apply, api, agent, export: exported } = await newWorkspace();
    const lists = { cases: [{ name: "a", message: "Hi" }], triggers: [{ kind: "webhook", name: "b" }] };
    await apply({ providers: { local }, agents: { echo: { ...echo, ...lists }, writer } });
    const [whole, lean] = [await exported(), { agents: { echo } }];
    const lacking = ["trigger echo/b", "case echo/a", "agent writer", "provider local"];

    expect(summary(await apply(lean))).toEqual(lacking.map((each) => `keep ${each}`));
    expect(summary(await apply(lean, { prune: true, dryRun: true }))).toEqual(
      lacking.map((each) => `delete ${each}`),
    );
    const { providerId } = (await agent("writer")).runtime;
    const params = await agent("echo");
    await api.saveDraft({ params, body: { ...params, runtime: { kind: "model", providerId, model: "m" } } });
    expect((await refusal(apply(lean, { prune: true }))).message).toContain("used by the agent Echo (draft)");
    expect(await exported()).toBe(whole);

    await api.discardDraft({ params });
    expect((await apply(lean, { prune: true })).warnings).toEqual([
      expect.stringContaining("writer is deleted"),
    ]);
    expect(parse(await exported())).toEqual(lean);
  });

  test("keeps a stored secret only at its own address, and never reads the server's environment", async () => {
    const { apply, api } = await newWorkspace();
    const fileWith = (fields) => ({ providers: { local: { ...local, apiKey: { env: "PATH" }, ...fields } } });
    const hasKey = async () => (await api.listProviders()).items[0].hasApiKey;
    expect((await refusal(apply(fileWith({})))).message).toContain("PATH is not set");

    await apply(fileWith({}), { secrets: { PATH: "one" } });
    expect(await apply(fileWith({}))).toMatchObject({ changes: [], variables: [{ status: "stored" }] });
    expect(await apply(fileWith({ apiKey: undefined }))).toMatchObject({ changes: [] });
    expect((await apply(fileWith({}), { secrets: { PATH: "two" } })).changes[0].details).toEqual([
      "credentials changed",
    ]);

    const moved = fileWith({ baseUrl: "http://127.0.0.1:2/v1" });
    expect((await refusal(apply(moved))).fields).toEqual(["file.providers.local.apiKey"]);
    expect((await apply(moved, { dryRun: true })).variables).toEqual([
      { name: "PATH", origin: "http://127.0.0.1:2", status: "missing" },
    ]);
    expect(await hasKey()).toBe(true);
    await apply(fileWith({ apiKey: null }));
    expect(await hasKey()).toBe(false);
  });

  test("twice at once makes each thing once", async () => {
    const { apply, api } = await newWorkspace();
    const plans = await Promise.all([1, 2].map(() => apply({ providers: { local }, agents: { writer } })));
    expect(plans.map(({ changes }) => changes.length).sort()).toEqual([0, 2]);
    expect((await api.listAgents()).items).toHaveLength(1);
  });
});

test("a handle is made from the name, stays when that changes, and is never given twice", async () => {
  const { createAgent, api } = await newWorkspace();
  const made = [];
  for (const fields of [
    { name: "Café Help (EU)" },
    { name: "cafe help eu" },
    { name: "助手" },
    { handle: " Agent " },
  ])
    made.push(await createAgent(fields));
  expect(made.map(({ handle }) => handle)).toEqual(["cafe-help-eu", "cafe-help-eu-2", "agent", "agent-2"]);
  expect(made[3].warnings).toEqual([expect.stringContaining("agent is taken")]);
  expect((await api.updateAgent({ params: made[0], body: { ...made[0], name: "Other" } })).handle).toBe(
    "cafe-help-eu",
  );
});
