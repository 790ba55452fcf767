import type { Page } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import { caller, userMessage } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { startModelServer } from "@/test/support/model-server";
import { signUp, type Owner } from "@/test/support/owner";
import { audit, overflows, phone } from "./support/audit";
import { button, card, download, field, link, row, sees, settled, submit } from "./support/browser";
import { agentPaths, fillWorkspace, workspacePaths, type Demo } from "./support/demo";
import { useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();
let owner: Owner;
let demo: Demo;

beforeAll(async () => {
  owner = await signUp(dashboard.url);
  demo = await fillWorkspace(owner);
});

async function visit(account: Owner | undefined, paths: string[], look: (page: Page) => Promise<void>) {
  const page = await dashboard.open("/login", account, { viewport: phone });
  for (const path of paths) {
    await page.goto(path);
    await look(page);
  }
  return page;
}

describe("axe finds nothing serious, and nothing overflows at 390 px", { timeout: 300_000 }, () => {
  test.runIf(fullMatrix)("before signing in", async () => {
    const { url } = await owner.api.createInvitation({ body: { role: "member" } });
    await visit(undefined, ["/login", "/signup", url, "/no-such-page"], audit);
  });

  test.runIf(fullMatrix)("in an empty workspace", async () => {
    await visit(
      await signUp(dashboard.url),
      ["/agents", "/agents/new?template=remote", "/tasks", "/usage"],
      audit,
    );
  });

  test.runIf(fullMatrix)("on the pages of a full workspace", () => visit(owner, workspacePaths, audit));

  test.runIf(fullMatrix)("on an agent's pages", () => visit(owner, agentPaths(demo.support.id), audit));

  test("on a task's page", () => {
    const { refund, failed, reviewed } = demo.tasks;
    return visit(
      owner,
      [refund, failed, reviewed].map(({ id }) => `/tasks/${id}`),
      audit,
    );
  });

  test.runIf(fullMatrix)("in the key's dialogs", async () => {
    const page = await dashboard.open(`/agents/${demo.review.id}`, owner);
    await button(page, "Issue key").click();
    await audit(page);
    await submit(page, "Issue key", { Name: "Audited" });
    await sees(page, "Waiting for the first call");
    await audit(page);
  });
});

test.runIf(fullMatrix)(
  "a viewer reads a month's bill of a deleted agent, and follows it into the ledger",
  async () => {
    const account = await signUp(dashboard.url);
    const agent = await account.createAgent({ name: "Retired", priceMicroUsd: { perTask: 250_000 } });
    const shop = caller(await account.issueKey(agent.id, { name: "Shop", budgetMicroUsd: 250_000 }));
    const month = (await shop.send("Paid")).status.timestamp.slice(0, 7);
    await shop.send("Over budget");
    await account.api.deleteAgent({ params: agent });

    const page = await dashboard.open("/usage", await account.invite("viewer"), { timezoneId: "UTC" });
    await field(page, "Agent").selectOption("Retired (deleted)");
    await sees(page, "1 completed, 0 failed, 1 rejected");
    // A range starts out as the month on show, even if it is chosen before the router has heard of that month.
    await field(page, "Period").evaluate(async (select, month) => {
      for (const value of [month, "range"]) {
        Object.assign(select, { value }).dispatchEvent(new Event("change", { bubbles: true }));
        await Promise.resolve();
      }
    }, month);
    await field(page, "Last day").fill("2020-01-01");
    await sees(page, "The first day must not be after the last.");
    await field(page, "Last day").fill(new Date().toISOString().slice(0, 10));
    await link(row(card(page, "By key"), "Shop (deleted)"), "$0.25").click();
    await sees(row(page, "Task price"), "Retired (deleted) · Shop (deleted)");
    expect(await field(page, "From").inputValue()).toBe(`${month}-01T00:00`);
  },
);

describe("what people write stays text", () => {
  const markup = `=1+1<img src=x onerror=alert(1)><script>alert(2)</script>${"W".repeat(100)}`;
  const injected = (page: Page) =>
    page.locator("body img:not([src='/icon.svg']), main script, a[href^='javascript' i]").count();
  let author: Owner;
  let agentId: string;
  let taskId: string;
  let markdownTaskId: string;

  beforeAll(async () => {
    author = await signUp(dashboard.url);
    const { api } = author;
    const { baseUrl } = await startModelServer();
    await api.renameWorkspace({ body: { name: markup } });
    await api.createProvider({ body: { name: markup, kind: "openai-compatible", baseUrl } });
    await api.createToken({ body: { name: markup } });
    const skills = [{ id: markup, name: markup, description: markup, tags: [markup] }];
    agentId = (await author.createAgent({ name: markup, description: markup, skills })).id;
    const key = await author.issueKey(agentId, { name: markup });
    await api.setInspector({ params: { id: key.id }, body: { minutes: 5 } });

    const pixel = `${dashboard.url}/pixel.png`;
    markdownTaskId = (
      await caller(key).send(`![chart](${pixel}) [click](javascript:alert(3)) [docs](${pixel}) **bold**`)
    ).id;
    const parts = [
      { text: markup },
      { data: { [markup]: markup } },
      { raw: btoa(markup), filename: `${markup}.html`, mediaType: "text/html" },
      { url: `${dashboard.url}/elsewhere`, filename: markup },
    ];
    taskId = (
      await caller(key).call("SendMessage", { message: userMessage("", { parts, contextId: markup }) })
    ).task.id;
  });

  test("on every page that shows it, without breaking a phone's layout", { timeout: 300_000 }, async () => {
    const lists = [
      "/agents",
      "/tasks",
      "/usage",
      "/usage/ledger",
      "/settings",
      "/settings/connections",
      "/settings/tokens",
      "/settings/audit",
    ];
    await visit(author, [...lists, ...agentPaths(agentId), `/tasks/${taskId}`], async (page) => {
      await settled(page);
      await page.getByRole("main").getByText(markup.slice(0, 57)).first().waitFor({ state: "attached" });
      expect.soft(await injected(page), page.url()).toBe(0);
      expect.soft(await overflows(page), page.url()).toEqual([]);
    });
  });

  test("in Markdown, which loads no image and runs no link", async () => {
    const page = await dashboard.open(`/tasks/${markdownTaskId}`, author);
    await sees(page.locator("strong"), "bold");
    expect(await page.locator(".prose a").allInnerTexts()).toEqual(["chart", "docs"]);
    expect(await injected(page)).toBe(0);
  });

  test("in the playground", async () => {
    const page = await dashboard.open(`/agents/${agentId}/playground`, author, { viewport: phone });
    await field(page, "Message").fill(markup);
    await page.keyboard.press("Enter");
    await sees(page.locator(".prose"), markup);
    expect(await injected(page)).toBe(0);
    expect(await overflows(page)).toEqual([]);
  });

  test("in a downloaded page, and in the export for spreadsheets", async () => {
    const page = await dashboard.open(`/tasks/${taskId}`, author);
    expect((await download(page.getByRole("link", { name: /^Download/ }).first())).text).toBe(markup);
    await page.goto("/usage/ledger");
    const { text } = await download(link(page, "Export CSV"));
    expect(text).toContain(`'${markup}`);
    expect(text).not.toMatch(/(^|,)"?=/m);
  });
});
