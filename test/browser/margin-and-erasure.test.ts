import { expect, test } from "vitest";
import { host, modelRuntime } from "@/test/support/hosting";
import { prices } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { button, card, dialog, field, gone, link, row, sees, submit } from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

test("an owner mends a price that loses money, reads the margin, and erases a context and a customer's data", async () => {
  const [owner, model] = await Promise.all([
    signUp(dashboard.url),
    startModelServer(() => ({ text: "Done", usage: { input: 1000, output: 100 } })),
  ]);
  const { api } = owner;
  const customer = await api.createCustomer({ body: { name: "Acme" } });
  const runtime = { ...(await modelRuntime(owner, model)), model: "gpt-4o-2024-08-06" };
  const shop = await host(
    owner,
    runtime,
    { name: "Shop", priceMicroUsd: prices },
    { customerId: customer.id },
  );

  const page = await dashboard.open(`/agents/${shop.agent.id}/edit`, owner);
  await sees(card(page, "Price"), "$2.50 input, $1.25 cached input, $10.00 output");
  await sees(card(page, "Price"), "This price loses money");
  await button(page, "Set what I pay").click();
  await submit(page, "Save price", { Input: "0.50", Output: "1" });
  await sees(card(page, "Price"), "You pay $0.50 input");
  await gone(page.getByText("This price loses money"));
  await field(page, "Days to keep ended tasks").fill("7");
  await button(page, "Save changes").click();
  await soon(async () => (await api.getAgent({ params: shop.agent })).retentionDays).toBe(7);

  for (const text of ["First secret", "Second secret"]) await shop.send(text, { contextId: "talk" });
  const other = await shop.send("Another matter");
  await page.goto("/usage");
  await soon(() => card(page, "Margin").getByRole("definition").allInnerTexts()).toEqual([
    "$0.0039",
    "$0.0018",
    "$0.0021",
    "$0.00",
  ]);
  await sees(row(card(page, "Margin by customer"), "Acme"), "$0.0021");
  await link(card(page, "Margin by model"), runtime.model).click();
  await sees(row(page, `${other.id}:1:1`), "$0.0006");

  await page.goto("/tasks");
  await link(page, "First secret").click();
  await button(page, "Erase").click();
  await field(dialog(page), "Erase every task in its context").check();
  await submit(page, "Erase");
  await page.waitForURL("**/tasks");
  await link(page, "Another matter").waitFor();
  await gone(page.getByText("secret").first());
  expect((await api.listTasks()).items).toMatchObject([{ id: other.id }]);

  await page.goto(`/customers/${customer.id}`);
  await button(page, "Erase data").click();
  await submit(page, "Erase data");
  await sees(dialog(page), "Must be “Acme”");
  await submit(page, "Erase data", { "Type the customer's name": "Acme" });
  await sees(page, "The data of Acme is erased.");
  expect((await api.listTasks()).items).toEqual([]);
});
