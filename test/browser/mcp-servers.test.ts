import { expect, test } from "vitest";
import { startOAuthMcpServer } from "@/test/support/mcp-oauth";
import { signUp } from "@/test/support/owner";
import { button, dialog, field, gone, row, sees, submit } from "./support/browser";
import { useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

test("an owner learns that a server wants OAuth, gives it a client, and keeps the secret through a rename", async () => {
  const [owner, mcp] = await Promise.all([signUp(dashboard.url), startOAuthMcpServer()]);
  const page = await dashboard.open("/settings/connections", owner);
  async function trial(name, told) {
    await button(page, `Test ${name}`).click();
    await sees(dialog(page), told);
    await page.keyboard.press("Escape");
    await gone(dialog(page));
  }

  await button(page, "Add MCP server").click();
  await submit(page, "Add server", { Name: "Tools", URL: mcp.url });
  await trial("Tools", "It wants OAuth");

  await button(page, "Edit Tools").click();
  await field(page, "Use OAuth client credentials").check();
  await submit(page, "Save", { "Client ID": mcp.client.clientId });
  await sees(dialog(page), "Must not be empty");
  await submit(page, "Save", { "Client secret": mcp.client.clientSecret });
  await sees(row(page, "Tools"), "OAuth");

  await button(page, "Edit Tools").click();
  await field(page, "Scope").fill("other");
  await sees(dialog(page), "Type it again");
  await submit(page, "Save", { Name: "Bank", Scope: "" });
  await trial("Bank", "Connected");

  await button(page, "Edit Bank").click();
  await field(page, "Use OAuth client credentials").uncheck();
  await submit(page, "Save");
  await sees(dialog(page), "Bank loses its OAuth client");
  await button(page, "Go on anyway").click();
  await sees(row(page, "Bank"), "None");
  expect((await owner.api.listMcpServers()).items).toMatchObject([{ auth: null }]);
});
