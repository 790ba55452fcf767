import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { caller, userMessage } from "@/test/support/caller";
import { modelRuntime } from "@/test/support/hosting";
import { fullMatrix } from "@/test/support/matrix";
import { startMcpServer } from "@/test/support/mcp-server";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp, type Owner } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";
import { button, card, copy, dialog, download, field, link, row, sees } from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();
let owner: Owner;

beforeAll(async () => {
  owner = await signUp(dashboard.url);
});

describe("the playground", () => {
  async function say(page, text: string) {
    await field(page, "Message").fill(text);
    await button(page, "Send").click();
  }

  test("streams, answers a question, remembers the conversation and cancels", async () => {
    const [model, held] = [await startModelServer(), gate()];
    const { agentId } = await issueModelKey(owner, model);
    model.play(
      { toolCalls: [{ name: "ask_caller", input: { question: "To which port?" } }] },
      { text: ["Sailing to", held, " Oslo."] },
      { text: ["Turning back", gate()] },
    );
    const page = await dashboard.open(`/agents/${agentId}/playground`, owner);
    const log = page.getByRole("log");
    await say(page, "Set sail");
    await sees(log, "To which port?");
    await say(page, "Oslo");
    await sees(log, "Sailing to");
    await page.reload();
    await sees(log, "Sailing to");
    held.open();
    await sees(log, "Completed");

    await say(page, "Come home");
    await sees(log, "Turning back");
    await button(page, "Cancel task").click();
    await sees(log, "Canceled");
    await soon(() => model.requests[2].aborted).toBe(true);
    expect(JSON.stringify(model.requests[2].body.messages)).toContain("Sailing to Oslo.");
    expect(await log.innerText()).toMatch(
      /Set sail.*To which port.*Oslo.*Sailing to Oslo\..*Completed.*Come home.*Turning back/s,
    );
    expect((await owner.api.listTasks({ query: { agentId } })).items).toHaveLength(2);
  });

  test.runIf(fullMatrix)(
    "makes one task of a double click on the example, and shows that its child waits for approval",
    async () => {
      const [model, tools] = await Promise.all([startModelServer(), startMcpServer()]);
      const runtime = await modelRuntime(owner, model);
      const server = await owner.api.createMcpServer({ body: { name: "Bank", url: tools.url } });
      const child = await owner.createAgent({
        name: "Payer",
        runtime: { ...runtime, tools: [{ serverId: server.id, name: "transfer", needsApproval: true }] },
      });
      const { id: agentId } = await owner.createAgent({
        runtime: { ...runtime, delegateAgentIds: [child.id] },
        skills: [
          { id: "pay", name: "Pay", description: "Pays.", tags: ["money"], examples: ["Pay the bill"] },
        ],
      });
      const asks = gate();
      model.play(
        { toolCalls: [{ name: "agent_payer", input: { message: "Pay 48" } }] },
        { text: [asks, "Paying."], toolCalls: [{ name: "transfer", input: { amount: 48 } }] },
        { text: "Paid." },
        { text: "The bill is paid." },
      );
      const page = await dashboard.open(`/agents/${agentId}/playground`, owner);
      await button(page, "Try its example").dblclick();
      await sees(page.getByRole("log"), "Working");
      asks.open();
      await sees(page.getByRole("log"), "A child task waits for approval");
      await button(page, "Approve").click();
      await sees(page.getByRole("log"), "The bill is paid.");
      expect((await owner.api.listTasks({ query: { agentId } })).items).toHaveLength(1);
    },
  );

  async function attach(page, file: { name: string; mimeType: string; buffer: Buffer }) {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Attach").click()]);
    await chooser.setFiles(file);
    await button(page, "Send").click();
  }

  test.runIf(fullMatrix)("sends a file, and gives one back", async () => {
    const page = await dashboard.open(`/agents/${(await owner.createAgent()).id}/playground`, owner);
    await attach(page, { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Tide at 六点") });
    await sees(page.getByRole("log"), "Completed");
    expect(await download(link(page, "Download notes.txt").last())).toEqual({
      name: "notes.txt",
      text: "Tide at 六点",
    });
  });

  test.runIf(fullMatrix)("shows a refusal, and keeps the message to be put right", async () => {
    const agent = await owner.createAgent({ inputModes: ["text/plain"] });
    const page = await dashboard.open(`/agents/${agent.id}/playground`, owner);
    await field(page, "Message").fill("See the picture");
    await attach(page, { name: "boat.png", mimeType: "image/png", buffer: Buffer.from("png") });
    await sees(page.getByRole("alert"), "image/png");
    await button(page, "Remove boat.png").click();
    await button(page, "Send").click();
    await sees(page.getByRole("log"), "Completed");
  });
});

test("the inspector shows a refused request with a hint, masks the key, and repeats a call as curl", async () => {
  const agent = await owner.createAgent();
  const key = await owner.issueKey(agent.id);
  const page = await dashboard.open(`/agents/${agent.id}/inspector`, owner);
  await button(page, "Start recording").click();
  await sees(page, "Waiting for a request");
  await fetch(key.cardUrl);
  await caller(key).rpc(
    "SendMessage",
    { message: userMessage("Forgot the header") },
    { "a2a-version": undefined },
  );

  await sees(card(page, "SendMessage"), "SendMessage is a 1.0 method");
  await sees(page.getByRole("list", { name: "Frames" }), '"code": -32601');
  await sees(page.getByRole("group", { name: "frame 1" }), '"method":"SendMessage"');
  await field(page, "Exactly as sent").last().check();
  await sees(page.getByRole("group", { name: "frame 2" }), '"code":-32601');
  await page.getByRole("tab", { name: "Headers" }).click();
  await sees(page.getByRole("group", { name: "Request headers" }), "authorization: Bearer");
  expect(await page.content()).not.toContain(key.key);
  await page.getByRole("tab", { name: "The caller's Card" }).click();
  await sees(page, "As the caller fetched it");
  await sees(page, '"preferredTransport"');

  await caller(key).call("ListTasks", {});
  const command = await copy(card(page, "ListTasks"), "Copy as curl");
  const env = { ...process.env, no_proxy: "*", BERTH_KEY: key.key };
  const { stdout } = await promisify(execFile)("sh", ["-c", command], { env });
  expect(stdout).toContain('"totalSize":0');
  await button(page, "Stop recording").click();
  await button(page, "Start recording").waitFor();
});

describe("usage", () => {
  test("is summed and charted by day, agent and key, and each charge is in the ledger and its export", async () => {
    const [owner, model] = await Promise.all([signUp(dashboard.url), startModelServer()]);
    model.play({ text: "Done", usage: { input: 1000, output: 200 } }, { status: 400 });
    const shop = caller(await issueModelKey(owner, model, { name: "Shop" }));
    const task = await shop.send("Works");
    await shop.send("Fails");
    const free = await owner.createAgent({ name: "Free" });
    await caller(await owner.issueKey(free.id)).send("Hello");

    const page = await dashboard.open("/usage", owner, { timezoneId: "Pacific/Auckland" });
    const totals = () => card(page, "Totals").getByRole("definition").allInnerTexts();
    await soon(totals).toEqual(["3", "1", expect.stringMatching(/\d m?s/), "1.2K", "$0.0015"]);
    await sees(row(card(page, "By key"), "Shop"), "$0.0015");
    await card(page, "Cost").locator(".recharts-rectangle").hover();
    await sees(card(page, "Cost").locator(".recharts-tooltip-wrapper"), "$0.0015");
    await field(page, "Agent").selectOption("Free");
    await soon(totals).toEqual(["1", "0", expect.any(String), "0", "$0.00"]);

    await link(page, "Ledger").click();
    const { items } = await owner.api.listLedger({ query: { taskId: task.id } });
    const { idempotencyKey } = items.find(({ step }) => step === 1);
    await field(page, "Idempotency key").fill(idempotencyKey);
    await soon(() => page.getByRole("row").count()).toBe(2);
    await sees(row(page, idempotencyKey), "$0.0014");
    const csv = await download(link(page, "Export CSV"));
    expect(csv.name).toMatch(/\.csv$/);
    expect(csv.text.trim().split("\n")).toEqual([
      expect.any(String),
      expect.stringContaining(idempotencyKey),
    ]);
  });

  test("lists webhook deliveries, shows one, and says how sending it again went", async () => {
    const receiver = await startReceiver();
    await caller(await owner.issueKey((await owner.createAgent()).id)).call("SendMessage", {
      message: userMessage("Hello"),
      configuration: { taskPushNotificationConfig: { url: receiver.url } },
    });
    const endings = () => receiver.requests.filter(({ body }) => body.includes("TASK_STATE_COMPLETED"));
    await soon(endings).toHaveLength(1);
    const page = await dashboard.open("/usage/webhooks", owner);
    await soon(() => row(page, "Delivered 204").count()).toBe(receiver.requests.length);
    await button(page, "Redeliver").first().click();
    await sees(page, "Delivered. The endpoint answered 204.");
    expect(endings()).toHaveLength(2);

    receiver.answer = () => 500;
    await page
      .getByRole("button", { name: /^Task / })
      .first()
      .click();
    await sees(dialog(page), "TASK_STATE_COMPLETED");
    await button(dialog(page), "Redeliver").click();
    await sees(page, "The redelivery failed. The endpoint answered 500.");
    await sees(dialog(page), "Attempts (3)");
  });
});
