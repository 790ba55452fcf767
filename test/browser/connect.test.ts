import { expect, test } from "vitest";
import { programOf, startConnector } from "@/test/support/connector";
import { signUp } from "@/test/support/owner";
import { button, dialog, field, row, sees, submit } from "./support/browser";
import { useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

test("an owner makes a connected agent, runs the command that it shows, sees who is there, and revokes the token", async () => {
  const owner = await signUp(dashboard.url);
  const page = await dashboard.open("/agents/new?template=connected", owner);
  await field(page, "Name").fill("Laptop agent");
  await field(page, "Seconds that a task waits for a connector").fill("90");
  await button(page, "Create agent").click();
  await sees(page, "A task waits for 90 seconds");

  await button(page, "New token").click();
  await field(dialog(page), "Name").fill("Desk");
  await button(page, "Create token").click();
  const command = await dialog(page).getByRole("group", { name: "Command" }).innerText();
  const [, url, token] = /^BERTH_URL=(\S+) \\\nBERTH_CONNECTOR_TOKEN=(\S+) \\\nberth connect/.exec(command);
  const connector = await startConnector(url, token, programOf({}, "0123abcd"));
  await button(page, "Done").click();
  await button(page, "Close anyway").click();
  await sees(row(page, "0123abcd"), "Connected");

  await button(page, "Revoke Desk").click();
  await submit(page, "Revoke");
  await sees(page, "Nothing is connected");
  expect((await connector.ended).message).toContain("revoked");
});
