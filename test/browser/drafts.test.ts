import { beforeEach, expect, test } from "vitest";
import { answerOf, caller } from "@/test/support/caller";
import { modelRuntime } from "@/test/support/hosting";
import { fullMatrix } from "@/test/support/matrix";
import { startModelServer } from "@/test/support/model-server";
import { signUp, type Owner } from "@/test/support/owner";
import { audit } from "./support/audit";
import { button, card, dialog, download, field, gone, link, sees, submit } from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();
let owner: Owner;

beforeEach(async () => {
  owner = await signUp(dashboard.url);
});

test("a bad task becomes a case, a draft mends it, a run shows so, and the draft is promoted", async () => {
  const model = await startModelServer(({ body }) =>
    JSON.stringify(body.messages[0]).includes("30 days") ? "Within 30 days." : "I do not know.",
  );
  const agent = await owner.createAgent({ name: "Support", runtime: await modelRuntime(owner, model) });
  const customer = caller(await owner.issueKey(agent.id));
  const ask = () => customer.send("When can I return it?");
  const page = await dashboard.open(`/tasks/${(await ask()).id}`, owner);

  await button(page, "Save as a test case").click();
  await submit(page, "Save case", { Name: "Knows the limit", "The answer contains": "30 days" });
  await sees(card(page, "Test cases"), "When can I return it?");

  await link(page, "Edit").click();
  await field(page, "Instructions").fill("Returns are taken for 30 days.");
  await button(page, "Save as draft").click();
  await sees(page, "Draft 1 is not live");
  expect(answerOf(await ask())).toBe("I do not know.");

  await link(page, "Tests").click();
  await button(page, "Run the cases").click();
  const side = (name) => card(page, "Results").getByRole("group", { name });
  await soon(() => side("Version 1").innerText()).toMatch(
    /Failed[^]*I do not know[^]*Not met:\s+Contains “30 days”/,
  );
  await soon(() => side("Draft 1").innerText()).toMatch(/Passed[^]*Within 30 days/);
  await audit(page);

  await button(page, "Promote").click();
  await sees(dialog(page).locator("ins"), "Returns are taken for 30 days.");
  await sees(dialog(page), "Draft 1: 1 of 1 passed");
  await audit(page);
  await submit(page, "Promote");
  await gone(page.getByText("Draft 1 is not live"));
  expect(answerOf(await ask())).toBe("Within 30 days.");

  await page.goto("/agents");
  expect((await download(link(page, "Export as YAML"))).text).toContain("- name: Knows the limit");
});

test.runIf(fullMatrix)(
  "of two people who edit a draft, the second is told, and keeps what they typed",
  async () => {
    const agent = await owner.createAgent();
    const saveDraft = (description) =>
      owner.api.saveDraft({ params: agent, body: { ...agent, description } });
    await saveDraft("First");
    const page = await dashboard.open(`/agents/${agent.id}/edit`, owner);
    await soon(() => field(page, "Description").inputValue()).toBe("First");
    await field(page, "Description").fill("Mine");
    await saveDraft("Theirs");

    await button(page, "Save draft").click();
    await sees(page, "Draft 2 was saved while you were editing.");
    expect(await field(page, "Description").inputValue()).toBe("Mine");
    await button(page, "Discard my changes and load it").click();
    await soon(() => field(page, "Description").inputValue()).toBe("Theirs");

    await link(page, "Edit the live version instead").click();
    await soon(() => field(page, "Description").inputValue()).toBe("Says it back.");
    await link(page, "Edit the draft instead").click();
    await soon(() => field(page, "Description").inputValue()).toBe("Theirs");
    await button(page, "Discard").click();
    await submit(page, "Discard draft");
    await soon(() => field(page, "Description").inputValue()).toBe("Says it back.");
  },
);

test.runIf(fullMatrix)(
  "a case with a conversation, a file and a rubric is written, judged, and edited without loss",
  async () => {
    const judge = await startModelServer(() => JSON.stringify({ reason: "It is polite.", passed: true }));
    await modelRuntime(owner, judge);
    const agent = await owner.createAgent();
    const page = await dashboard.open(`/agents/${agent.id}/tests`, owner);
    await button(page, "Add case").click();
    await button(page, "Add a further message").click();
    const file = { name: "note.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") };
    await page.locator("input[type=file]").last().setInputFiles(file);
    await button(page, "Remove note.txt").waitFor();
    await button(page, "Further expectations").click();
    await submit(page, "Add case", {
      Name: "Chat",
      Message: "One",
      "Message 2": "Two",
      Rubric: "Polite",
      "The answer matches": "(",
    });
    await sees(dialog(page), /Invalid regular expression/);
    await audit(page);
    await submit(page, "Add case", { "The answer matches": "^Two", "Most dollars": "$0.5" });

    await button(page, "Run the cases").click();
    await field(page, "Provider").selectOption("Scripted");
    await submit(page, "Run the cases", { Model: "scripted" });
    await sees(card(page, "Results"), "Model-judged by scripted");
    await sees(page, "Version 1: 1 of 1 passed");

    await button(page, "Edit Chat").click();
    await submit(page, "Save", { Name: "Renamed" });
    await sees(card(page, "Results"), "Edited since");
    expect(
      await owner.api.getCase({ params: (await owner.api.listCases({ params: agent })).items[0] }),
    ).toEqual({
      name: "Renamed",
      conversation: [
        "One",
        { message: "Two", files: [{ name: "note.txt", mediaType: "text/plain", base64: btoa("Hi") }] },
      ],
      expect: { matches: "^Two", maxCostMicroUsd: 500_000, rubric: "Polite" },
    });
  },
);
