import { beforeEach, expect, test } from "vitest";
import { answerOf, caller } from "@/test/support/caller";
import { startIssuer } from "@/test/support/issuer";
import { fullMatrix } from "@/test/support/matrix";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp, type Owner } from "@/test/support/owner";
import { startHandMadeAgent, startRemoteAgent } from "@/test/support/remote-agent";
import { startTokenServer } from "@/test/support/token-server";
import {
  button,
  card,
  copy,
  dialog,
  field,
  gone,
  link,
  pickFromMenu,
  row,
  sees,
  submit,
} from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();
let owner: Owner;

beforeEach(async () => {
  owner = await signUp(dashboard.url);
});

const read = (id: string) => owner.api.getAgent({ params: { id } });

async function create(page) {
  await button(page, "Create agent").click();
  await card(page, "Keys").waitFor();
  return read(page.url().split("/").at(-1));
}

test("the editor saves every setting of a model agent, and previews its Card meanwhile", async () => {
  const [model, tools, helper] = await Promise.all([
    startModelServer(),
    startMcpServer({ token: "sesame" }),
    owner.createAgent({ name: "Helper" }),
  ]);
  const provider = await owner.api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  const page = await dashboard.open("/agents/new", owner);
  await field(page, "Name").fill("Cashier");
  await page.getByRole("radio", { name: /^Model/ }).check();
  await field(page, "Provider").selectOption("Local");
  await field(page, "Model").fill("scripted");
  await field(page, "Temperature").fill("0.2");
  await field(page, "May reject a task").check();
  await field(page, "Output schema").fill('{ "type": "object" }');
  await button(page, "Add MCP server").click();
  await submit(page, "Add server", { Name: "Bank", URL: tools.url, Headers: "Authorization: Bearer sesame" });
  await field(page, "transfer").check();
  await field(page, "transfer needs approval").check();
  await field(page, "Helper").check();
  await button(page, "Add skill").click();
  await field(page, "Skill name").fill("Pay out");
  await field(page, "Skill id").fill("pay");
  await field(page, "Tags").fill("money, bank,");
  await field(page, "Per task").fill(" $0.07 ");
  await field(page, "Per 1M output tokens").fill("1,000.5");
  await field(page, "Speak older versions too").uncheck();
  await sees(card(page, "Card preview"), "Cashier");
  await sees(card(page, "Card preview"), "Pay out");

  const agent = await create(page);
  expect(agent).toMatchObject({
    name: "Cashier",
    runtime: {
      kind: "model",
      providerId: provider.id,
      temperature: 0.2,
      mayReject: true,
      outputSchema: { type: "object" },
      tools: [{ name: "transfer", needsApproval: true }],
      delegateAgentIds: [helper.id],
    },
    skills: [{ id: "pay", name: "Pay out", tags: ["money", "bank"] }],
    priceMicroUsd: { perTask: 70_000, perMillionInputTokens: 0, perMillionOutputTokens: 1_000_500_000 },
    protocol: { olderVersions: false },
  });

  await link(page, "Edit").click();
  await field(page, "Temperature").fill("");
  await button(page, "Save changes").click();
  await sees(page, "Saved as version 2");
  const { temperature, ...runtime } = agent.runtime;
  expect(await read(agent.id)).toEqual({ ...agent, runtime, version: 2, updatedAt: expect.any(String) });
});

test.runIf(fullMatrix)(
  "a complaint lands beside its field, even inside a closed item, and nothing is saved",
  async () => {
    const page = await dashboard.open("/agents/new?template=echo", owner);
    await field(page, "Per task").fill("1,5");
    await button(page, "Create agent").click();
    await sees(page, "Must be an amount in dollars");
    await field(page, "Per task").fill("1.5");
    await button(page, "Add skill").click();
    await field(page, "Skill name").fill("Unfinished");
    await button(page, "Unfinished").click();
    await button(page, "Create agent").click();
    await sees(page.getByRole("alert"), "Must not be empty");
    expect(await field(page, "Skill id").getAttribute("aria-invalid")).toBe("true");
    expect((await owner.api.listAgents()).items).toEqual([]);

    await button(page, "Remove Unfinished").click();
    expect((await create(page)).priceMicroUsd.perTask).toBe(1_500_000);
  },
);

test.runIf(fullMatrix)("a clause added to the contract reviewer's list is checked for", async () => {
  const page = await dashboard.open("/agents/new?template=contract-review", owner);
  await button(page, "Edit options").click();
  await button(page, "Remove Force majeure").click();
  await button(page, "Add clause").click();
  const clause = page.getByRole("group", { name: "Clauses" }).getByRole("listitem").last();
  await field(clause, "Id").fill("mooring");
  await field(clause, "En").first().fill("Mooring rights");
  await field(clause, "Phrases").fill("may moor\nmooring");
  await field(clause, "En").last().fill("Say where the vessel may moor.");

  const agent = await create(page);
  const task = await caller(await owner.issueKey(agent.id)).send("The Supplier shall deliver the vessel.");
  expect(answerOf(task)).toContain("Say where the vessel may moor.");
  expect(answerOf(task)).not.toMatch(/force majeure/i);
});

test("adding a remote agent says what is wrong, or shows what was found and imports its skills", async () => {
  const remote = await startRemoteAgent(async () => {});
  const page = await dashboard.open("/agents/new?template=remote", owner);
  await field(page, "URL").fill((await startModelServer()).baseUrl);
  await button(page, "Find the agent").click();
  await sees(page, "No A2A agent was found");
  await field(page, "URL").fill(remote.url);
  await field(page, "Bearer token").fill("sesame");
  await button(page, "Find the agent").click();
  await sees(page, "Found Writer");
  await sees(page, "A2A 0.3, with streaming");
  expect(await create(page)).toMatchObject({
    name: "Writer",
    hasRemoteToken: true,
    skills: [{ id: "write" }],
  });
});

test.runIf(fullMatrix)(
  "a remote agent's credentials are offered from its Card, and kept until they are changed",
  async () => {
    const { tokenUrl, clientId, clientSecret } = (await startTokenServer()).auth;
    const securitySchemes = {
      client: { type: "oauth2", flows: { clientCredentials: { tokenUrl } } },
      key: { type: "apiKey", in: "header", name: "X-API-Key" },
    };
    const security = [{ client: ["run"] }, { key: [] }];
    const remote = await startHandMadeAgent({ card: { description: "Guarded.", securitySchemes, security } });
    const page = await dashboard.open("/agents/new?template=remote", owner);
    await field(page, "URL").fill(remote.url);
    await button(page, "Find the agent").click();
    await field(page, "Client id").fill(clientId);
    await field(page, "Client secret").fill(clientSecret);
    await page.getByLabel("Stream its answers").uncheck();
    const { id, runtime, remoteAuth } = await create(page);
    expect([runtime.streaming, remoteAuth]).toEqual([
      false,
      { type: "oauth", tokenUrl, clientId, scope: "run" },
    ]);

    await page.goto(`${dashboard.url}/agents/${id}/edit`);
    expect(await field(page, "Client id").inputValue()).toBe(clientId);
    await button(page, "Find the agent").click();
    await button(page, "Use a key in the header X-API-Key").click();
    await button(page, "Save changes").click();
    await sees(page, "Must be given to change the credentials");
    await field(page, "Key").fill("sesame");
    await button(page, "Save changes").click();
    await soon(async () => (await read(id)).remoteAuth).toEqual({ type: "header", name: "X-API-Key" });
  },
);

test("the history shows what each version changed, and rolls back", async () => {
  const agent = await owner.createAgent({ description: "Kept line\nOld line" });
  await owner.api.updateAgent({
    params: { id: agent.id },
    body: { ...agent, description: "Kept line\nNew line" },
  });
  const page = await dashboard.open(`/agents/${agent.id}/versions`, owner);
  await soon(() => page.locator("del, ins").allTextContents()).toEqual(["-  Old line", "+  New line"]);
  await page.getByRole("button", { name: /^Version 1/ }).click();
  await button(page, "Roll back to version 1").click();
  await submit(page, "Roll back");
  await sees(page, "Changes from version 2 to 3");
  expect((await read(agent.id)).description).toBe("Kept line\nOld line");
});

test.runIf(fullMatrix)("a save does not overwrite what somebody else saved meanwhile", async () => {
  const agent = await owner.createAgent();
  const page = await dashboard.open(`/agents/${agent.id}/edit`, owner);
  await field(page, "Name").fill("Mine");
  await owner.api.updateAgent({ params: { id: agent.id }, body: { ...agent, name: "Theirs" } });
  await button(page, "Save changes").click();
  await sees(page, "Version 2 was saved while you were editing");
  expect(await field(page, "Name").inputValue()).toBe("Mine");
  await button(page, "Discard my changes and load it").click();
  await soon(() => field(page, "Name").inputValue()).toBe("Theirs");
});

test("a key shows its use against its budget, and is edited, rotated and revoked", async () => {
  const skills = ["a", "b"].map((id) => ({ id, name: `Skill ${id}` }));
  const agent = await owner.createAgent({ skills, priceMicroUsd: { perTask: 250_000 } });
  const key = await owner.issueKey(agent.id, { name: "Shop", budgetMicroUsd: 1e6 });
  const page = await dashboard.open(`/agents/${agent.id}`, owner);
  const keyRow = row(card(page, "Keys"), "Shop");
  const task = await caller(key).send("Hello");
  await sees(keyRow, "$0.25 of $1.00");
  await sees(keyRow, "just now");

  await pickFromMenu(page, "Actions for Shop", "Edit");
  await field(dialog(page), "Skill b").check();
  await submit(page, "Save", { Budget: "2.50" });
  await sees(keyRow, "$0.25 of $2.50");
  expect((await (await fetch(key.cardUrl)).json()).skills.map(({ id }) => id)).toEqual(["b"]);

  await pickFromMenu(page, "Actions for Shop", "Rotate");
  await field(page, "The old secret stops working").selectOption("At once");
  await submit(page, "Rotate key");
  const rotated = caller({ ...key, key: await copy(page, "Copy Key") });
  await button(page, "Done").click();
  expect((await rotated.getTask(task.id)).id).toBe(task.id);
  await expect(caller(key).getTask(task.id)).rejects.toMatchObject({ status: 401 });

  await pickFromMenu(page, "Actions for Shop", "Revoke");
  await submit(page, "Revoke key");
  await sees(keyRow, "Revoked");
  await expect(rotated.getTask(task.id)).rejects.toMatchObject({ status: 401 });
});

test.runIf(fullMatrix)(
  "a key trusts an issuer's tokens for the audience that the dashboard shows",
  async () => {
    const [agent, issuer] = await Promise.all([owner.createAgent(), startIssuer()]);
    const key = await owner.issueKey(agent.id);
    const page = await dashboard.open(`/agents/${agent.id}`, owner);
    await pickFromMenu(page, "Actions for Caller", "Trusted issuer");
    await submit(page, "Save", { Issuer: issuer.issuer, "JWKS URL": issuer.jwksUrl, Subject: "shop" });
    const token = await issuer.sign({ sub: "shop", aud: await copy(page, "Copy Audience") });
    expect(answerOf(await caller({ ...key, key: token }).send("Hello"))).toBe("Hello");
  },
);

test.runIf(fullMatrix)("an agent is made public and private again", async () => {
  const agent = await owner.createAgent({ name: "Open House!" });
  const page = await dashboard.open(`/agents/${agent.id}`, owner);
  await button(page, "Make public").click();
  await submit(page, "Make public");
  const cardUrl = await copy(page, "Copy Public Card");
  expect(cardUrl).toBe(`${dashboard.url}/api/a2a/agents/open-house/`);
  expect((await fetch(cardUrl)).status).toBe(200);
  await button(page, "Make private").click();
  await sees(page, "This agent is private");
  expect((await fetch(cardUrl)).status).toBe(404);
});

test("deleting an agent says first what will go", async () => {
  const agent = await owner.createAgent();
  const shop = caller(await owner.issueKey(agent.id));
  await Promise.all([shop.send("One"), shop.send("Two")]);
  const page = await dashboard.open(`/agents/${agent.id}`, owner);
  await button(page, "Delete agent").click();
  await soon(() => dialog(page).getByRole("listitem").allInnerTexts()).toEqual([
    "1 version",
    "1 active key",
    "2 tasks",
  ]);
  await submit(page, "Delete agent");
  await sees(page, "Start from a template");
  await page.goto(`/agents/${agent.id}`);
  await sees(page, "Not found");
});

test.runIf(fullMatrix)("a provider is tested, edited and deleted", async () => {
  const model = await startModelServer();
  const page = await dashboard.open("/settings/connections", owner);
  await button(page, "Add provider").click();
  await submit(page, "Add provider", { Name: "Local", "Base URL": `${model.baseUrl}/wrong` });
  await button(page, "Test Local").click();
  await sees(dialog(page), "The connection failed");
  await page.keyboard.press("Escape");
  await button(page, "Edit Local").click();
  await submit(page, "Save", { "Base URL": model.baseUrl });
  await button(page, "Test Local").click();
  await sees(dialog(page), "It offers 1 model");
  await page.keyboard.press("Escape");
  await button(page, "Delete Local").click();
  await submit(page, "Delete");
  await gone(row(page, "Local"));
  expect((await owner.api.listProviders()).items).toEqual([]);
});
