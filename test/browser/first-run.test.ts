import { execFile } from "node:child_process";
import { symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import { beforeAll, describe, expect, test } from "vitest";
import { tempDir } from "@/test/support/berth";
import { collect, officialClient, streamedText, userMessage } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { connectMcp } from "@/test/support/mcp-client";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { answerIn, visitor } from "@/test/support/visitor";
import { button, copy, dialog, field, gone, link, pickFromMenu, row, sees, submit } from "./support/browser";
import { useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

async function streamWithOfficialClient(access, text: string) {
  const client = await officialClient(access);
  const events = await collect(
    client.sendMessageStream(SendMessageRequest.fromJSON({ message: userMessage(text) })),
  );
  return streamedText(events.map(StreamResponse.toJSON));
}

async function issueKey(page) {
  await button(page, "Issue key").click();
  await submit(page, "Issue key", { Name: "My app" });
  return { key: await copy(page, "Copy Key"), cardUrl: await copy(page, "Copy Card URL") };
}

test("a newcomer signs up, makes a model agent, and watches the official client's task stream in", async () => {
  const held = gate();
  const model = await startModelServer(() => ({ text: ["The first half", held, " and the rest."] }));
  const page = await dashboard.open("/");
  await page.waitForURL("/signup");
  await field(page, "Email").fill(" Newcomer@Example.test ");
  await field(page, "Password").fill("a long password");
  await button(page, "Sign up").click();

  await page.getByRole("link", { name: /^Assistant/ }).click();
  await button(page, "Add provider").click();
  await submit(page, "Add provider", { Name: "Local", "Base URL": model.baseUrl });
  await gone(dialog(page));
  await field(page, "Model").fill("scripted");
  await button(page, "Create agent").click();
  const access = await issueKey(page);
  await button(page, "Done").click();

  await link(page, "Tasks").click();
  await sees(page, "No tasks yet");
  await page.evaluate("window.neverReloaded = true");
  const answer = streamWithOfficialClient(access, "Tell me in two halves");
  await sees(row(page, "Tell me in two halves"), "Working");
  await link(page, "Tell me in two halves").click();
  const timeline = page.getByRole("list", { name: "Timeline" });
  await sees(timeline, "The first half");

  held.open();
  await sees(timeline, "The first half and the rest.");
  await sees(timeline, "Completed");
  expect(await answer).toBe("The first half and the rest.");
  await page.goBack();
  await sees(row(page, "Tell me in two halves"), "Completed");
  expect(await page.evaluate("window.neverReloaded")).toBe(true);
});

test.runIf(fullMatrix)(
  "the guide needs no model, and ends on a panel that lights up with the first call",
  async () => {
    const page = await dashboard.open("/agents", await signUp(dashboard.url));
    const guide = page.getByRole("list", { name: "First steps" });
    await sees(guide.locator("[aria-current]"), "Create an agent");
    await page.getByRole("link", { name: /^Echo/ }).click();
    await button(page, "Create agent").click();
    await sees(guide.locator("[aria-current]"), "Issue a key");
    const access = await issueKey(page);
    await sees(dialog(page), "Waiting for the first call");

    expect(await streamWithOfficialClient(access, "Anybody there?")).toBe("Anybody there?");
    await sees(dialog(page), "The first call has arrived");
    await sees(dialog(page), "Completed");
    await button(page, "Done").click();
    await sees(row(page, "Anybody there?"), "Completed");
    await gone(guide);
    expect(await page.content()).not.toContain(access.key);
  },
);

test.runIf(fullMatrix)("the key panel asks before it closes with a secret uncopied", async () => {
  const owner = await signUp(dashboard.url);
  const page = await dashboard.open(`/agents/${(await owner.createAgent()).id}`, owner);
  await button(page, "Issue key").click();
  await submit(page, "Issue key", { Name: "My app" });
  await copy(page, "Copy Card URL");
  await page.keyboard.press("Escape");
  await sees(dialog(page), "Not copied yet: Key.");
  await button(page, "Go back").click();
  await button(page, "Done").click();
  await button(page, "Close anyway").click();
  await gone(dialog(page));
});

test("signing in leads to the page that was asked for, and signing out ends the session", async () => {
  const owner = await signUp(dashboard.url);
  const page = await dashboard.open("/tasks?state=failed");
  await field(page, "Email").fill(owner.email);
  await field(page, "Password").fill("not the password");
  await page.keyboard.press("Enter");
  await sees(page, "That email and password do not match.");
  await field(page, "Password").fill(owner.password);
  await button(page, "Sign in").click();
  await page.waitForURL("/tasks?state=failed");

  await pickFromMenu(page, /^Account/, "Sign out");
  await page.waitForURL("/login");
  expect((await page.request.get("/api/v1/me")).status()).toBe(401);
});

test("somebody who opens localhost is moved to the name that Berth's links have", async () => {
  const page = await dashboard.open(`${dashboard.url.replace("127.0.0.1", "localhost")}/signup?from=here`);
  await field(page, "Email").waitFor();
  expect(page.url()).toBe(`${dashboard.url}/signup?from=here`);
  const problems = await dashboard.closePages();
  expect(problems.filter((problem) => !problem.startsWith("Requested http://localhost:"))).toEqual([]);
});

test("sign-up puts each complaint beside its field", async () => {
  const page = await dashboard.open("/signup");
  await field(page, "Email").fill("nobody");
  await field(page, "Password").fill("short");
  await button(page, "Sign up").click();
  await sees(page, "Must be an e-mail address");
  await sees(page, "Must be 8 characters or more");
  expect(await page.locator("input[aria-invalid=true]").count()).toBe(2);
});

describe("a snippet runs as pasted", () => {
  const run = promisify(execFile);
  const has = (program: string) => run(program, ["--version"]).then(Boolean, () => false);
  const example = `It's "$HOME" \`id\` \\n 你好 🙂`;
  const tsx = resolve("node_modules/.bin/tsx");
  const snippets = [
    { name: "curl", needs: "curl", program: "sh", file: "call.sh" },
    { name: "TypeScript", needs: tsx, program: tsx, file: "call.ts" },
    { name: "Python", needs: "python3", program: "python3", file: "call.py" },
    { name: "A2A SDK", needs: tsx, program: tsx, file: "stream.ts" },
    { name: "OpenAI", needs: tsx, program: tsx, file: "chat.ts" },
  ];
  const folder = tempDir();
  let mcpSettings: string;
  let embed: string;

  beforeAll(async () => {
    const owner = await signUp(dashboard.url);
    const agent = await owner.createAgent({ skills: [{ id: "say", name: "Say", examples: [example] }] });
    const page = await dashboard.open(`/agents/${agent.id}`, owner);
    await issueKey(page);
    for (const { name, file } of snippets) {
      await page.getByRole("tab", { name }).click();
      await writeFile(join(folder, file), await copy(page, `Copy ${name} snippet`));
    }
    await page.getByRole("tab", { name: "MCP" }).click();
    mcpSettings = await copy(page, "Copy MCP snippet");
    await page.getByRole("tab", { name: "Chat link" }).click();
    await button(page, "Create chat link").click();
    await sees(dialog(page), "has a chat link and no budget");
    await button(page, "Go on anyway").click();
    embed = await copy(page, "Copy embed snippet");
    await symlink(resolve("node_modules"), join(folder, "node_modules"));
  });

  test.for(snippets)("$name", async ({ name, needs, program, file }, { skip }) => {
    skip(!(await has(needs)), `${needs} is not installed`);
    const { stdout } = await run(program, [file], { cwd: folder, env: { ...process.env, no_proxy: "*" } });
    if (name === "OpenAI") return expect(stdout).toBe(`${example}\n`);
    const events =
      name === "A2A SDK"
        ? stdout
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [JSON.parse(stdout).result];
    expect(streamedText(events)).toBe(example);
    expect(stdout).toContain("TASK_STATE_COMPLETED");
  });

  test("MCP", async () => {
    const { url, headers } = JSON.parse(mcpSettings).mcpServers.echo;
    const key = headers.Authorization.replace("Bearer ", "");
    const { content } = await (await connectMcp("2025-11-25", { key }, { url })).ask(example);
    expect(content[0].text).toBe(example);
  });

  test("the chat link", async () => {
    const [, url] = /<iframe\s+src="(.*?)"/.exec(embed);
    expect(answerIn(await visitor(url).say(example))).toBe(example);
  });
});
