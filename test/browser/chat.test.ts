/** The page of a chat link. It needs no Next.js, so the dashboard is off. */
import { join } from "node:path";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { afterEach, expect, test } from "vitest";
import { embedSnippet } from "@/app/_keys/snippets";
import { userMessage } from "@/test/support/caller";
import { startHttpServer } from "@/test/support/http-server";
import { createGate, scriptedAgent } from "@/test/support/protocol/scripted";
import { button, download, field, gone, sees, startDashboard } from "./support/browser";
import { soon } from "./support/use-dashboard";

/** The owner's own site. By another name than Berth's, it is a third party to the browser. */
let sitePage = "";
const site = (
  await startHttpServer((_, response) => response.setHeader("content-type", "text/html").end(sitePage))
).url.replace("127.0.0.1", "localhost");

const BERTH_MODULES_DIR = join(import.meta.dirname, "../support/protocol/modules");
const berth = await startDashboard({ BERTH_DASHBOARD: "off", BERTH_MODULES_DIR }, [site]);
const { owner, newKey, keyToVariant } = await scriptedAgent(berth.url);
const linkTo = async (key?) => owner.api.createChatLink({ params: key ?? (await newKey()) });
afterEach(async () => expect(await berth.closePages()).toEqual([]));

const answers = (page) => page.getByRole("article", { name: "Scripted" });
const said = (page) => page.getByRole("article").locator(".plain, .prose").allTextContents();

async function say(page, text: string) {
  await field(page, "Message").fill(text);
  await button(page, "Send").click();
  await soon(() => field(page, "Message").inputValue()).toBe("");
}

async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(`axe.run({ resultTypes: ["violations"] }).then(({ violations }) =>
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ": " + html)))`);
  expect(found).toEqual([]);
}

test("two visitors talk at once, and each keeps their own conversation through a reload", async () => {
  const link = await linkTo();
  const phone = {
    viewport: { width: 360, height: 700 },
    colorScheme: "dark",
    hasTouch: true,
    isMobile: true,
  };
  const [ada, bob] = await Promise.all([berth.open(link.url), berth.open(`${link.url}/`, undefined, phone)]);

  const gate = await createGate();
  await ada.getByRole("heading", { level: 2 }).waitFor();
  await ada.keyboard.insertText(gate.text);
  await ada.keyboard.press("Enter");
  await sees(answers(ada), "Hello");
  await soon(() => field(ada, "Message").inputValue()).toBe("");
  await field(ada, "Message").fill("Half a thought");
  await ada.reload();
  await sees(answers(ada), "Hello");
  expect(await field(ada, "Message").inputValue()).toBe("Half a thought");

  await say(bob, "/ask");
  await sees(bob, "Waiting for your answer");
  await say(bob, "The red one");
  await sees(answers(bob), "The red one");
  await say(bob, "/approve");
  await sees(bob, "Waiting for a person to approve");
  await expectAccessible(bob);
  await button(bob, "Stop").click();
  await sees(bob, "Stopped.");

  gate.open();
  await soon(() => said(ada)).toEqual([gate.text, "Hello world"]);
  await say(ada, "/recall");
  await sees(answers(ada), "1 earlier");
  const tasks = async () => (await owner.api.listTasks({ query: { keyId: link.id } })).items;
  await soon(async () => (await tasks()).map(({ state }) => state)).toEqual([
    "completed",
    "canceled",
    "completed",
    "completed",
  ]);

  await button(ada, "New conversation").click();
  await button(ada, "Start anew").click();
  await gone(answers(ada).first());
  await say(ada, "/recall");
  await soon(() => said(ada)).toEqual(["/recall", "0 earlier"]);

  await owner.api.deleteChatLink({ params: link });
  await field(bob, "Message").fill("Still there?");
  await button(bob, "Send").click();
  await sees(bob.getByRole("alert"), "This chat link no longer works");
  expect(await field(bob, "Message").inputValue()).toBe("Still there?");
});

test("embedded in another site, it shows Markdown with nothing active, takes and gives files, and survives a reload", async () => {
  const key = await keyToVariant({ runtime: { kind: "module", name: "echo" } });
  sitePage = embedSnippet((await linkTo(key)).url);
  const page = await berth.open(site);
  const chat = page.frameLocator("iframe");

  const dot = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>`;
  await chat.locator("input[type=file]").setInputFiles([
    { name: "dot.gif", mimeType: "image/gif", buffer: Buffer.from(dot, "base64") },
    { name: "Grüße.svg", mimeType: "image/svg+xml", buffer: Buffer.from(svg) },
  ]);
  await say(
    chat,
    `**Bold** <img src=x onerror=alert(1)> ![a spy](${site}/spy.png) [run](javascript:alert(1))`,
  );
  await sees(answers(chat).locator("strong"), "Bold");

  await page.reload();
  const answer = answers(chat);
  await sees(answer, "<img src=x onerror=alert(1)>");
  await answer.getByRole("img", { name: "dot.gif" }).waitFor();
  expect(await answer.locator("img").count()).toBe(1);
  expect(await answer.getByRole("link").allTextContents()).toEqual(["a spy"]);
  expect(await download(button(answer, "Download Grüße.svg"))).toEqual({ name: "Grüße.svg", text: svg });
});

test("a page of an allowed origin calls with the key and reads the reply's headers, and no other page can", async () => {
  sitePage = "<title>Shop</title>";
  const page = await berth.open(site);
  const body = JSON.stringify({ message: userMessage("Hello") });
  const call = ({ key }) =>
    page.evaluate(
      ([url, key, body]) =>
        fetch(url, {
          method: "POST",
          headers: {
            authorization: `Bearer ${key}`,
            "a2a-version": "1.0",
            "content-type": "application/json",
          },
          body,
        }).then(
          ({ status, headers }) => [status, headers.get("idempotent-replayed")],
          () => "blocked",
        ),
      [`${berth.url}/api/a2a/rest/message:send`, key, body],
    );
  const key = await newKey({ allowedOrigins: [site] });
  expect([await call(key), await call(key), await call(await newKey())]).toEqual([
    [200, null],
    [200, "true"],
    "blocked",
  ]);
});
