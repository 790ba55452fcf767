import { expect, test } from "vitest";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";
import { button, copy, dialog, field, gone, pickFromMenu, row, sees, submit } from "./support/browser";
import { useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

async function close(page) {
  await button(dialog(page), "Close").click();
  await gone(dialog(page));
}

test("an owner adds a schedule and a webhook, runs them, and reads their runs", async () => {
  const owner = await signUp(dashboard.url);
  const agent = await owner.createAgent();
  const page = await dashboard.open(`/agents/${agent.id}/triggers`, owner);

  await button(page, "Add schedule").click();
  await submit(page, "Add schedule", {
    Name: "Leap day",
    Cron: "0 25 29 2 *",
    "Time zone": "asia/tokyo",
    Message: "Hello",
  });
  await sees(dialog(page), "Is not a cron expression");
  await field(page, "Cron").fill("0 9 29 2 *");
  await sees(dialog(page), /Feb 29, \d+, 9:00\sAM GMT\+9/);
  await submit(page, "Add schedule");
  await gone(dialog(page));
  await sees(row(page, "Leap day"), "0 9 29 2 * in Asia/Tokyo");
  await pickFromMenu(page, "Actions for Leap day", "Run now");
  await sees(row(dialog(page), "Run now"), "Completed");
  await close(page);
  await pickFromMenu(page, "Actions for Leap day", "Switch off");
  await sees(row(page, "Leap day"), /^Off$/);

  await button(page, "Add webhook").click();
  await submit(page, "Add webhook", { Name: "Issues", Template: "Triage {{body.title}}" });
  await sees(dialog(page), "no budget");
  await button(page, "Go back").click();
  await gone(button(page, "Go on anyway"));
  await submit(page, "Add webhook", { Budget: "5" });
  const url = await copy(page, "Copy Webhook URL");
  await button(page, "Done").click();
  await gone(dialog(page));
  expect((await fetch(url, { method: "POST", body: '{"title":"this"}' })).status).toBe(202);

  await pickFromMenu(page, "Actions for Issues", "Edit");
  await field(page, "Signature").selectOption("GitHub");
  await submit(page, "Save", { Secret: "shared" });
  await gone(dialog(page));
  expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401);
  await button(page, "Issues").click();
  await sees(dialog(page), "The signature was missing or wrong.");
  await sees(dialog(page), "Completed");
  await close(page);

  await pickFromMenu(page, "Actions for Issues", "Delete");
  await submit(page, "Delete trigger");
  await gone(row(page, "Issues"));
  expect((await owner.api.listTasks()).items).toMatchObject([
    { preview: "Triage this" },
    { preview: "Hello" },
  ]);
});

test("an owner adds a destination, sends it a test, and finds an alert under the bell", async () => {
  const [owner, receiver] = await Promise.all([signUp(dashboard.url), startReceiver()]);
  const agent = await owner.createAgent({ priceMicroUsd: { perTask: 1_000_000 } });
  const page = await dashboard.open("/alerts", owner);

  await button(page, "Add destination").click();
  await submit(page, "Add destination", { URL: receiver.url });
  expect(await copy(page, "Copy Signing secret")).toMatch(/^whsec_/);
  await button(page, "Done").click();
  await button(page, "Send a test").click();
  await sees(page, "The test was delivered.");

  await caller(await owner.issueKey(agent.id, { name: "Acme", budgetMicroUsd: 2_000_000 })).send("Hello");
  await button(page, "Thresholds").click();
  await submit(page, "Save", { "Percent of a budget spent": "50" });
  await sees(row(page, "“Acme” of Echo has spent 50% of its budget"), "Sent to 127.0.0.1");
  await button(page, "Dismiss").click();
  await sees(row(page, "Acme"), "Dismissed");
});
