import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from "playwright-core";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { spawnBerth, type TestSettings } from "@/test/support/berth";
import { onCleanUp } from "@/test/support/cleanup";

const offline = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
];

async function launchBrowser(): Promise<Browser> {
  const browser = await chromium.launch({
    executablePath: findProgram("chromium"),
    args: [...offline, "--disable-gpu", "--no-first-run"],
  });
  onCleanUp(() => browser.close());
  return browser;
}

/**
 * A real Berth with its dashboard, and a browser. `problems` collects what no page may ever do: throw,
 * break the content security policy, open an alert, or ask another origin for something.
 */
export async function startDashboard(settings: TestSettings = {}, otherOrigins: string[] = []) {
  const [berth, browser] = await Promise.all([
    spawnBerth({ BERTH_DASHBOARD: "on", ...settings }),
    launchBrowser(),
  ]);
  const problems: string[] = [];
  const origins = [berth.url, ...otherOrigins];

  /** A page in a fresh profile, signed in if an account is given. */
  async function open(
    path: string,
    account?: { email: string; password: string },
    options: BrowserContextOptions = {},
  ) {
    const context = await browser.newContext({
      baseURL: berth.url,
      viewport: { width: 1360, height: 860 },
      locale: "en-US",
      reducedMotion: "reduce",
      permissions: ["clipboard-read", "clipboard-write"],
      ...options,
    });
    context.setDefaultTimeout(45_000);
    context.on("weberror", (error) => problems.push(`Threw: ${error.error().stack}`));
    context.on("request", (request) => {
      const url = request.url();
      if (/^http/.test(url) && !origins.includes(new URL(url).origin)) problems.push(`Requested ${url}`);
    });
    context.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") problems.push(`Opened a dialog: ${dialog.message()}`);
      dialog.accept().catch(() => {});
    });
    await context.exposeFunction("reportViolation", (what) => problems.push(`Broke the policy: ${what}`));
    await context.addInitScript(
      `addEventListener("securitypolicyviolation", (e) => reportViolation(e.violatedDirective + " " + e.blockedURI))`,
    );

    if (account) {
      const { csrfToken } = await (await context.request.get("/api/auth/csrf")).json();
      const form = { csrfToken, email: account.email, password: account.password, json: "true" };
      await context.request.post("/api/auth/callback/credentials", { form, failOnStatusCode: true });
    }
    const page = await context.newPage();
    await page.goto(path);
    return page;
  }

  /** Closes every page, and hands over the problems so far. */
  async function closePages() {
    await Promise.all(browser.contexts().map((context) => context.close()));
    return problems.splice(0);
  }

  return { berth, url: berth.url, open, closePages };
}

export type Dashboard = Awaited<ReturnType<typeof startDashboard>>;

type Scope = Page | Locator;

export const field = (scope: Scope, label: string) => scope.getByLabel(label, { exact: true });
export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole("link", { name, exact: true });
export const dialog = (page: Page) => page.getByRole("dialog").last();
export const row = (scope: Scope, hasText: string) => scope.getByRole("row").filter({ hasText });
export const card = (scope: Scope, name: string) => scope.getByRole("region", { name, exact: true });

/** Waits until the text is on show. */
export const sees = (scope: Scope, text: string | RegExp) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor();

export const gone = (locator: Locator) => locator.waitFor({ state: "detached" });

/** Fills in the open dialog's fields, by label, and submits it. */
export async function submit(page: Page, action: string, values: Record<string, string> = {}) {
  for (const [label, value] of Object.entries(values)) await field(dialog(page), label).fill(value);
  await button(dialog(page), action).click();
}

export async function pickFromMenu(page: Page, menu: string | RegExp, item: string) {
  await page.getByRole("button", { name: menu }).click();
  await page.getByRole("menu").getByText(item, { exact: true }).click();
}

/** Presses a copy button, and reads the clipboard. */
export async function copy(scope: Scope, name: string) {
  const copyButton = button(scope, name);
  await copyButton.click();
  await copyButton.locator(".lucide-check").waitFor();
  return copyButton.page().evaluate(() => navigator.clipboard.readText());
}

export async function download(trigger: Locator) {
  const [file] = await Promise.all([trigger.page().waitForEvent("download"), trigger.click()]);
  const chunks = await (await file.createReadStream()).toArray();
  return { name: file.suggestedFilename(), text: Buffer.concat(chunks).toString() };
}

/** Waits until the page has its heading and nothing on it is loading. */
export async function settled(page: Page) {
  await page.locator("h1").waitFor();
  await gone(page.locator("[aria-busy]").first());
}
