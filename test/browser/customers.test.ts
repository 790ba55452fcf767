import { expect, test } from "vitest";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import {
  button,
  card,
  dialog,
  download,
  field,
  gone,
  link,
  pickFromMenu,
  row,
  sees,
  submit,
} from "./support/browser";
import { useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

test("an owner adds a customer, gives it a key, reads its statement, and is warned before cutting it off", async () => {
  const owner = await signUp(dashboard.url);
  const agent = await owner.createAgent({ priceMicroUsd: { perTask: 250_000 } });
  const key = await owner.issueKey(agent.id, { name: "Shop" });
  const page = await dashboard.open("/customers", owner);
  await sees(page, "No customers yet");

  await button(page, "New customer").click();
  await submit(page, "Add customer", { Name: "Acme", "External id": "cus_1", Budget: "$10" });
  await sees(card(page, "Details"), "$10.00 a month");

  await button(page, "Add a key").click();
  await field(dialog(page), "Key").selectOption(key.id);
  await submit(page, "Add key");
  await row(card(page, "Keys"), "Shop").waitFor();

  await caller(key).send("Hello");
  await sees(card(page, "Statement"), "Total $0.25");
  expect((await download(link(page, "CSV"))).text).toContain('"Acme","cus_1","Echo","Shop",1,0,0,0.25');

  await button(page, "Edit").click();
  await field(dialog(page), "Renews").selectOption("Never");
  await submit(page, "Save", { Budget: "0.10" });
  await sees(dialog(page), "Nothing is left of the budget of Acme");
  await button(page, "Go on anyway").click();
  await sees(page, "Budget used up");

  await link(card(page, "Keys"), "Shop").click();
  await pickFromMenu(page, "Actions for Shop", "Edit");
  await field(dialog(page), "Customer").selectOption("None");
  await field(dialog(page), "Renews").selectOption("Every month");
  await submit(page, "Save", { Budget: "2" });
  await gone(dialog(page));
  await sees(row(page, "Shop"), "of $2.00 a month");
  expect(await owner.api.getKey({ params: key })).toMatchObject({ customerId: null });
});
