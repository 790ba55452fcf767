import { beforeAll, expect, test } from "vitest";
import { gate } from "@/test/support/http-server";
import { signUp, type Owner } from "@/test/support/owner";
import { startRemoteAgent } from "@/test/support/remote-agent";
import { button, dialog, field, gone, link, row, sees, submit } from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();
let owner: Owner;

beforeAll(async () => void (owner = await signUp(dashboard.url)));

const back = (page) => page.evaluate(() => history.back());

async function stay(page, told) {
  await sees(dialog(page), told);
  await button(page, "Stay").click();
  await gone(button(page, "Stay"));
}

test("the editor's work outlasts Back, a link and another template, and a double click makes one agent", async () => {
  const page = await dashboard.open("/agents", owner);
  await link(page, "New agent").click();
  await field(page, "Name").fill("Dropped");
  await back(page);
  await button(page, "Leave anyway").click();
  await link(page, "New agent").click();

  await field(page, "Name").fill("Typed");
  for (const leave of [back, () => link(page, "Tasks").click(), () => link(page, "Assistant").click()]) {
    await leave(page);
    await stay(page, "have not been saved");
    expect([await field(page, "Name").inputValue(), page.url()]).toEqual([
      "Typed",
      `${dashboard.url}/agents/new`,
    ]);
  }
  await link(page, "Echo").click();
  await button(page, "Leave anyway").click();
  await soon(() => field(page, "Name").inputValue()).toBe("Echo");

  await button(page, "Create agent").evaluate(({ form }) => [form.requestSubmit(), form.requestSubmit()]);
  await button(page, "Pause").dblclick({ delay: 100 });
  await sees(page, "Paused since");
  expect((await owner.api.listAgents()).items).toMatchObject([
    { name: "Echo", pausedAt: expect.any(String) },
  ]);
  await button(page, "Resume").click();
  await button(page, "Pause").waitFor();

  await button(page, "Issue key").click();
  await field(page, "Name").fill("Shop");
  await page.keyboard.press("Escape");
  await button(page, "Go back").click();
  await field(page, "Expires").pressSequentially("01312099");
  await submit(page, "Issue key");
  await sees(dialog(page), "Must have both a date and a time");
  await submit(page, "Issue key", { Expires: "2099-01-31T09:00" });
  await sees(page, "Copy this now");
  await back(page);
  await stay(page, "Not copied yet: Key and Card URL");
  await button(page, "Done").click();
  await button(page, "Close anyway").click();
  await soon(() => page.evaluate(() => document.activeElement.textContent)).toBe("Issue key");
  expect((await owner.api.listKeys()).items).toMatchObject([{ expiresAt: expect.stringMatching(/^2099/) }]);
});

test("a save that breaks something says so, and is made only once that is accepted", async () => {
  const headers = { Authorization: "Bearer sesame" };
  await owner.api.createMcpServer({ body: { name: "Bank", url: `${dashboard.url}/one`, headers } });
  const stored = async () => (await owner.api.listMcpServers()).items[0].headerNames;
  const page = await dashboard.open("/settings/connections", owner);
  await button(page, "Edit Bank").click();
  await submit(page, "Save", { URL: `${dashboard.url}/one/`, Headers: "X-Tenant: acme" });
  await sees(row(page, "Bank"), "Authorization, X-Tenant");

  await button(page, "Edit Bank").click();
  await submit(page, "Save", { URL: `${dashboard.url}/two` });
  await sees(dialog(page), "Bank loses its header Authorization and its header X-Tenant");
  await button(page, "Go back").click();
  expect(await stored()).toHaveLength(2);
  await submit(page, "Save");
  await button(page, "Go on anyway").click();
  await soon(stored).toEqual([]);
});

test("what was found at one URL is neither shown nor filled in for another", async () => {
  const remote = await startRemoteAgent(async () => {});
  const page = await dashboard.open("/agents/new?template=remote", owner);
  const held = gate();
  await page.route("**/remote-inspection*", (route) => held.then(() => route.continue()), {
    times: 1,
  });
  await field(page, "URL").fill(remote.url);
  await button(page, "Find the agent").click();
  await field(page, "URL").fill(dashboard.url);
  const late = page.waitForEvent("requestfinished", (request) => request.url().includes("remote-inspection"));
  held.open();
  await late;
  await button(page, "Find the agent").click();
  await sees(page, "No A2A agent was found");
  expect(await field(page, "Name").inputValue()).toBe("");

  await field(page, "URL").fill(remote.url);
  await button(page, "Find the agent").click();
  await sees(page, "Found Writer");
  await field(page, "URL").fill(dashboard.url);
  await gone(page.getByText("Found Writer"));
});

test("a viewer who is sent the editor's link is told whom to ask", async () => {
  await sees(await dashboard.open("/agents/new", await owner.invite("viewer")), "Ask an owner");
});
