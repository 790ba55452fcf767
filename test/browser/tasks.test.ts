import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { spawnBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { signUp, type Owner } from "@/test/support/owner";
import { button, card, download, field, gone, link, row, sees, submit } from "./support/browser";
import { fillWorkspace, type Demo } from "./support/demo";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard({
  BERTH_MODULES_DIR: join(import.meta.dirname, "support/modules"),
  BERTH_LEASE_SECONDS: 5,
});
let owner: Owner;
let demo: Demo;

beforeAll(async () => {
  owner = await signUp(dashboard.url);
  demo = await fillWorkspace(owner);
});

const titles = (page) => page.getByRole("table").getByRole("link").allInnerTexts();
const timelineOf = (page) => page.getByRole("list", { name: "Timeline" });
const stateOf = async (id: string) => (await owner.api.getTask({ params: { id } })).state;

test("each filter narrows the list, and is kept in the URL", async () => {
  const page = await dashboard.open("/tasks", owner);
  await field(page, "State").selectOption("Failed");
  await soon(() => titles(page)).toEqual(["Please send the invoice for March again"]);
  await page.reload();
  await soon(() => titles(page)).toEqual(["Please send the invoice for March again"]);
  await field(page, "Agent").selectOption("Contract review");
  await button(page, "Clear filters").click();

  await field(page, "Key").selectOption("Legal assistant · Contract review");
  await soon(() => titles(page)).toEqual(["Review the supply agreement"]);
  await button(page, "Clear").click();
  await field(page, "Search by id or text").fill("TEAPOT");
  await soon(() => titles(page)).toEqual(["My teapot arrived damaged. Can I have my money back?"]);
  await field(page, "Search by id or text").fill(demo.tasks.question.id);
  await soon(() => titles(page)).toEqual(["Where is my parcel?"]);
  await button(page, "Clear").click();

  await button(page, "More filters").click();
  await field(page, "Context id").fill(demo.tasks.question.contextId);
  await soon(() => titles(page)).toHaveLength(2);
  await field(page, "Until").fill("2001-01-01T00:00");
  await sees(page, "Nothing matches");
  expect([...new URL(page.url()).searchParams.keys()]).toEqual(["contextId", "to"]);
});

test.runIf(fullMatrix)(
  "several open tasks are canceled at once, and an ended one cannot be chosen",
  async () => {
    const tasks = [await demo.shop.send("Lost parcel one"), await demo.shop.send("Lost parcel two")];
    const page = await dashboard.open("/tasks", owner);
    await field(page, "Select Lost parcel one").check();
    await field(page, "Select Lost parcel two").check();
    expect(await row(page, "teapot").getByRole("checkbox").count()).toBe(0);
    await button(page, "Cancel selected").click();
    await submit(page, "Cancel 2 tasks");
    await sees(row(page, "Lost parcel two"), "Canceled");
    expect(await Promise.all(tasks.map(({ id }) => stateOf(id)))).toEqual(["canceled", "canceled"]);
    expect(await stateOf(demo.tasks.question.id)).toBe("input-required");
  },
);

test("a running task is canceled from its own page", async () => {
  const page = await dashboard.open(`/tasks/${demo.tasks.running.id}`, owner);
  await sees(timelineOf(page), "Reading the tickets");
  await button(page, "Cancel task").click();
  await submit(page, "Cancel task");
  await sees(timelineOf(page), "Canceled");
  await gone(button(page, "Cancel task"));
});

test.runIf(fullMatrix)("the list stands still under the pointer, and while tasks are selected", async () => {
  const first = await demo.shop.send("Slow parcel one");
  const page = await dashboard.open("/tasks", owner);
  const box = field(page, "Select Slow parcel one");
  await box.hover();
  const place = await box.boundingBox();
  await demo.shop.send("Slow parcel two");
  await sees(page, "1 new, held");
  expect(await box.boundingBox()).toEqual(place);

  await box.check();
  await page.mouse.move(0, 0);
  await sees(page, "held while you select");
  await demo.shop.cancel(first.id);
  await sees(row(page, "Slow parcel two"), "Input required");
});

test("the approvals queue takes a yes or a no, and no card moves as others come and go", async () => {
  const page = await dashboard.open("/approvals", owner);
  const [first, second] = ["Send a goodwill payment for the late delivery", "Another goodwill payment"].map(
    (title) => card(page, title),
  );
  await sees(first, '"amount": 48');
  const firstPlace = await first.boundingBox();
  const denied = await demo.shop.start("Another goodwill payment");
  const secondPlace = await button(second, "Approve").boundingBox();
  expect(await first.boundingBox()).toEqual(firstPlace);

  await button(first, "Approve").dblclick();
  await sees(first, "You approved this call");
  await soon(() => link(page, "Approvals 1").count()).toBe(1);
  expect(await button(second, "Approve").boundingBox()).toEqual(secondPlace);
  await button(second, "Deny").click();
  await submit(page, "Deny", { Reason: "Once is enough" });
  await sees(page, "Nothing is waiting");
  await button(page, "Clear decided").click();
  await gone(first);

  await page.goto(`/tasks/${denied.id}`);
  await sees(timelineOf(page), "Once is enough");
});

test.runIf(fullMatrix)(
  "a task's page waits while the pointer is on a control, and says when a call was decided elsewhere",
  async () => {
    const { id } = await demo.shop.start("A third goodwill payment");
    const page = await dashboard.open(`/tasks/${id}`, owner);
    const copyId = button(page, "Copy task id");
    await sees(timelineOf(page), "Auth required");
    await button(page, "Approve").waitFor();
    await copyId.hover();
    const place = await copyId.boundingBox();
    await demo.shop.cancel(id);
    await sees(page, "Updates are held");
    expect(await copyId.boundingBox()).toEqual(place);
    await page.mouse.move(0, 0);
    await sees(page, "Decided elsewhere, or the task ended");
  },
);

test("a timeline tells a task in order, with durations, and leads to the rest of its context", async () => {
  const page = await dashboard.open(`/tasks/${demo.tasks.refund.id}`, owner);
  await sees(timelineOf(page).locator("strong"), "full refund");
  expect(await timelineOf(page).innerText()).toMatch(
    /Submitted.*teapot.*Turn 1.*Model call.*took \d.*orders.find.*transfer.*Auth required.*Approved.*Turn 2.*Artifact.*Charged \$0\.01.*Completed/s,
  );
  await button(timelineOf(page), "Result").first().click();
  await sees(page.getByRole("group", { name: "Result" }), "Order 7");

  await page.getByRole("tab", { name: "Raw events" }).click();
  await page.getByRole("button", { name: /^1 opened/ }).click();
  await sees(page, '"priceMicroUsd": 10000');
  await card(page, "In this context").getByText("Where is my parcel?").click();
  await sees(timelineOf(page), "What is the order number?");
});

test("a child task is a click from its parent, and its parent a click from it", async () => {
  const parent = `/tasks/${demo.tasks.delegated.id}`;
  const page = await dashboard.open(parent, owner);
  await sees(timelineOf(page).locator("> li", { hasText: "child task" }).first(), /took \d/);
  await link(timelineOf(page), "Contract review").click();
  await sees(timelineOf(page), "findings");
  await card(page, "Details")
    .getByRole("link", { name: /^Task / })
    .click();
  await page.waitForURL(parent);
});

test("the owner sees the real cause of a failure, which the caller did not", async () => {
  const page = await dashboard.open(`/tasks/${demo.tasks.failed.id}`, owner);
  await sees(page.getByRole("alert"), "Incorrect API key provided");
  expect(JSON.stringify(demo.tasks.failed)).not.toContain("Incorrect API key");
});

test("data is a tree, a file is a download, and webhook attempts are on the timeline", async () => {
  const page = await dashboard.open(`/tasks/${demo.tasks.reviewed.id}`, owner);
  const branch = page.getByRole("group", { name: "data" }).getByRole("button", { name: /^findings/ });
  await branch.click();
  expect(await branch.getAttribute("aria-expanded")).toBe("false");
  expect(await download(link(page, "Download supply-agreement.txt"))).toEqual({
    name: "supply-agreement.txt",
    text: expect.stringContaining("The Supplier shall deliver"),
  });
  await sees(timelineOf(page), "Webhook failed");
  await sees(timelineOf(page), "Webhook delivered");
});

test.runIf(fullMatrix)(
  "a task of 5,000 events keeps only the rows in view in the page, from top to bottom",
  async () => {
    const agent = await owner.createAgent({ runtime: { kind: "module", name: "chatter" } });
    const task = await caller(await owner.issueKey(agent.id)).send("5000");
    const page = await dashboard.open(`/tasks/${task.id}`, owner);
    await sees(page, "Step 1 of 5000");
    const rows = timelineOf(page).locator("> li");
    expect(Number(await rows.first().getAttribute("aria-setsize"))).toBeGreaterThan(5000);

    for (const share of [0.25, 0.5, 0.75]) {
      await page.evaluate(`scrollTo(0, document.body.scrollHeight * ${share})`);
      const rowInView = `Number(document.elementFromPoint(500, 400).closest("li")?.ariaPosInSet)`;
      await soon(async () => Math.abs((await page.evaluate<number>(rowInView)) - 5000 * share)).toBeLessThan(
        100,
      );
      expect(await rows.count()).toBeLessThan(60);
    }
    await soon(async () => {
      await page.evaluate("scrollTo(0, document.body.scrollHeight)");
      return rows.last().innerText();
    }).toContain("Completed");
    await sees(page, "Step 5000 of 5000");
  },
);

test.runIf(fullMatrix)(
  "an open list says when the server is gone, and catches up with its recovery afterwards",
  async () => {
    const task = await demo.shop.start("Go through every ticket again");
    const page = await dashboard.open("/tasks", owner);
    await sees(row(page, "every ticket again"), "Working");
    await dashboard.berth.kill("SIGKILL");
    await sees(page, "Connection lost");

    await spawnBerth(dashboard.berth.settings);
    await gone(page.getByText("Connection lost"));
    await sees(row(page, "every ticket again"), "Failed");
    await page.goto("/usage/recoveries");
    await page.getByRole("link", { name: task.id.slice(-8) }).click();
    await sees(timelineOf(page), "Recovered after a lost worker");
  },
);
