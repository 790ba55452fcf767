import type { Route } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { berthJson } from "@/test/support/backups";
import { fullMatrix } from "@/test/support/matrix";
import { newEmail, password, signUp, type Owner } from "@/test/support/owner";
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
let admin: Owner;

beforeAll(async () => {
  admin = await signUp(dashboard.url);
});

test("an invited viewer joins by the link, is offered no changes, and is then promoted and removed", async () => {
  const owner = await signUp(dashboard.url);
  const agent = await owner.createAgent({ name: "Shared" });
  const page = await dashboard.open("/settings", owner);
  await button(page, "Invite").click();
  await field(dialog(page), "Role").selectOption("Viewer");
  await submit(page, "Create link");
  const invitation = await copy(page, "Copy Invitation link");

  const email = newEmail();
  const guest = await dashboard.open(invitation);
  await sees(guest, "You are invited as a viewer");
  await field(guest, "Email").fill(email);
  await field(guest, "Password").fill(password);
  await button(guest, "Sign up").click();
  await link(guest, "Shared").click();
  await sees(guest, "No keys yet");
  const offered = () =>
    guest
      .getByRole("main")
      .getByText(/^(Issue key|Edit|Playground|Delete agent|Make public)$/)
      .count();
  expect(await offered()).toBe(0);
  await sees(await dashboard.open(invitation), "This invitation cannot be used");

  await page.reload();
  await field(page, `Role of ${email}`).press("ArrowDown");
  await sees(dialog(page), `Change the role of ${email}?`);
  expect((await owner.api.listMembers()).items[0]).toMatchObject({ email, role: "viewer" });
  await submit(page, "Change role");
  await sees(page, "The role is changed");
  await guest.goto(`/agents/${agent.id}`);
  await soon(offered).toBe(5);

  await button(page, `Remove ${email}`).click();
  await submit(page, "Remove");
  await gone(row(page, email));
  await guest.reload();
  await sees(guest, "You have no workspace");
});

test.runIf(fullMatrix)(
  "a signed-in person accepts an invitation and switches workspace, while another tab stays put",
  async () => {
    const [host, guest] = await Promise.all([signUp(dashboard.url), signUp(dashboard.url)]);
    await host.api.renameWorkspace({ body: { name: "Theirs" } });
    await guest.api.renameWorkspace({ body: { name: "Mine" } });
    const theirs = await host.createAgent({ name: "Their agent" });
    const earlier = await dashboard.open("/agents/new?template=echo", guest);
    await button(earlier, "Workspace: Mine").waitFor();

    const page = await dashboard.open(
      (await host.api.createInvitation({ body: { role: "member" } })).url,
      guest,
    );
    await button(page, "Accept invitation").click();
    await sees(page, "Their agent");
    await button(earlier, "Create agent").click();
    await card(earlier, "Keys").waitFor();

    await pickFromMenu(page, "Workspace: Theirs", "Mine");
    await link(page, "Echo").waitFor();
    expect((await host.api.listAgents()).items).toHaveLength(1);

    await page.goto(`/agents/${theirs.id}/versions`);
    await button(page, "Switch workspace").click();
    await page.getByRole("heading", { name: "Their agent" }).waitFor();
    expect(new URL(page.url()).pathname).toBe(`/agents/${theirs.id}/versions`);
  },
);

test.runIf(fullMatrix)(
  "an invitation for another address offers to switch account, and a refused sign-out says so",
  async () => {
    const email = newEmail();
    const { url } = await admin.api.createInvitation({ body: { role: "viewer", email } });
    const page = await dashboard.open(url, admin);
    await sees(page, `This invitation is for ${email}`);
    expect(await button(page, "Accept invitation").count()).toBe(0);

    await page.route("**/api/auth/signout", (route) => route.fulfill({ status: 503, json: {} }), {
      times: 1,
    });
    await button(page, "Sign out and switch account").click();
    await sees(page, "Signing out failed, and you are still signed in.");
    await button(page, "Sign out and switch account").click();
    expect(await field(page, "Email").inputValue()).toBe(email);
  },
);

test("an API token is revoked with one that it made, and a search of the audit log finds both", async () => {
  const page = await dashboard.open("/settings/tokens", admin);
  await button(page, "New token").click();
  await submit(page, "Create token", { Name: "Nightly job" });
  const api = createClient({ baseUrl: dashboard.url, token: await copy(page, "Copy Token") });
  await button(page, "Done").click();
  expect((await api.getMe()).email).toBe(admin.email);

  const { token } = await api.createToken({ body: { name: "Offspring" } });
  await page.reload();
  await sees(row(page, "Offspring"), "made by Nightly job");

  await button(page, "Revoke Nightly job").click();
  await dialog(page)
    .getByRole("checkbox", { name: /^Also revoke the token/ })
    .check();
  await submit(page, "Revoke");
  await gone(dialog(page));
  await expect(api.getMe()).rejects.toMatchObject({ status: 401 });
  await expect(createClient({ baseUrl: dashboard.url, token }).getMe()).rejects.toMatchObject({
    status: 401,
  });
  await link(page, "Audit log").click();
  await field(page, "Search the log").fill("revoked");
  await soon(() =>
    page.getByRole("table", { name: "Audit log" }).locator("td:first-child").allInnerTexts(),
  ).toEqual([
    `${admin.email} revoked the API token “Offspring”, together with “Nightly job”.`,
    `${admin.email} revoked the API token “Nightly job”.`,
  ]);
});

test("a change of password keeps this session and ends the others", async () => {
  const owner = await signUp(dashboard.url);
  const elsewhere = await dashboard.open("/agents", owner);
  const page = await dashboard.open("/settings/account", owner);
  await button(page, "Change password").click();
  await submit(page, "Change password", {
    "Current password": "a wrong one",
    "New password": "a brand new one",
  });
  await dialog(page).getByRole("alert").waitFor();
  await submit(page, "Change password", { "Current password": password });
  await sees(page, "Your password is changed");
  await link(page, "Tasks").click();
  await sees(page, "No tasks yet");
  await elsewhere.waitForURL("/login");
});

test("a reset link signs its reader in, who then ends that session from the account page", async () => {
  const { email } = await signUp(dashboard.url);
  const page = await dashboard.open((await berthJson(["reset-link", email], dashboard.berth.settings)).url);
  await field(page, "New password").fill("a brand new one");
  await page.keyboard.press("Enter");
  await pickFromMenu(page, /^Account/, "Your account");
  await button(page, "End this session").click();
  await submit(page, "End");
  await sees(page, "Ask whoever runs this Berth for a reset link");
});

/** Changes the password, and holds back the sign-in that follows until the page has met its ended session. */
async function changePasswordSlowly(signIn: (route: Route) => Promise<void>) {
  const page = await dashboard.open("/settings/account", await signUp(dashboard.url));
  const refused = page.waitForResponse((reply) => reply.url().endsWith("/me") && reply.status() === 401);
  await page.route("**/api/auth/callback/credentials*", (route) => refused.then(() => signIn(route)));
  await button(page, "Change password").click();
  await submit(page, "Change password", { "Current password": password, "New password": "a brand new one" });
  await refused;
  return page;
}

test.runIf(fullMatrix)(
  "a page that finds its session ended during a change of password stays signed in",
  async () => {
    const page = await changePasswordSlowly((route) => route.continue());
    await sees(page, "Your password is changed");
    await gone(page.getByText("Connection lost"));
    await link(page, "Tasks").click();
    await sees(page, "No tasks yet");
  },
);

test.runIf(fullMatrix)(
  "a page that cannot sign in again after a change of password goes to the sign-in page",
  async () => {
    const page = await changePasswordSlowly((route) => route.abort());
    await page.waitForURL("/login?next=%2Fsettings%2Faccount");
  },
);

test.runIf(fullMatrix)(
  "a sign-out forgets the page that it left, though a read finds the session ended first",
  async () => {
    const page = await dashboard.open("/settings/account", await signUp(dashboard.url));
    const refused = page.waitForResponse((reply) => reply.url().endsWith("/me") && reply.status() === 401);
    await page.route("**/api/auth/signout", async (route) => {
      const response = await route.fetch();
      await refused;
      await route.fulfill({ response });
    });
    await pickFromMenu(page, /^Account/, "Sign out");
    await page.waitForURL(/\/login/);
    expect(new URL(page.url()).search).toBe("");
  },
);

test("deleting a workspace says what will go, and takes its name", async () => {
  const owner = await signUp(dashboard.url);
  await owner.api.renameWorkspace({ body: { name: "Doomed" } });
  await owner.issueKey((await owner.createAgent()).id);
  const page = await dashboard.open("/settings", owner);
  await button(page, "Delete workspace").click();
  await soon(() => dialog(page).getByRole("listitem").allInnerTexts()).toEqual([
    "1 agent",
    "1 active key",
    "1 membership",
  ]);
  const confirmation = "Type the workspace's name to confirm";
  await submit(page, "Delete workspace", { [confirmation]: "Something else" });
  await dialog(page).getByRole("alert").waitFor();
  await submit(page, "Delete workspace", { [confirmation]: "Doomed" });

  await button(page, "New workspace").click();
  await submit(page, "Create workspace", { Name: "Fresh start" });
  await button(page, "Workspace: Fresh start").waitFor();
});

test("the admin rotates the signing keys, and puts a public agent at the root", async () => {
  const { id } = await admin.createAgent({ name: "Front door" });
  await admin.api.publishAgent({ params: { id }, body: { slug: "front-door" } });
  const page = await dashboard.open("/settings/signing-keys", admin);
  await button(page, "Rotate").click();
  await submit(page, "Rotate keys");
  await soon(() => row(page, "Retired").count()).toBe(3);

  await page.goto(`/agents/${id}`);
  await field(page, "Serve it at the root").click();
  await soon(
    async () => (await (await fetch(`${dashboard.url}/.well-known/agent-card.json`)).json()).name,
  ).toBe("Front door");
});

test.runIf(fullMatrix)("the chosen theme outlasts a reload, whatever the system prefers", async () => {
  const page = await dashboard.open("/agents", admin, { colorScheme: "light" });
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await pickFromMenu(page, /^Account/, "Dark");
  await page.reload();
  expect(await background()).not.toBe(light);
});
