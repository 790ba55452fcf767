import { expect, test } from "vitest";
import { host, modelRuntime, tokenPrices } from "@/test/support/hosting";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { button, card, field, sees } from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard({ BERTH_MODULES_DIR: "examples/modules" });

test("an owner allows a module a model, and follows its call and its sleep", async () => {
  const owner = await signUp(dashboard.url);
  const model = await startModelServer(() => ({
    text: "Version 2 is out.",
    usage: { input: 100, output: 200 },
  }));
  const { providerId } = await modelRuntime(owner, model);
  const runtime = { kind: "module", name: "announce", options: { delayHours: 48 } };
  const { agent, ...client } = await host(owner, runtime, { priceMicroUsd: tokenPrices });

  const page = await dashboard.open(`/agents/${agent.id}/edit`, owner);
  await button(page, "Allow a model").click();
  await field(card(page, "Models"), "Default model").fill("scripted");
  await button(page, "Save changes").click();
  await soon(async () => (await owner.api.getAgent({ params: agent })).models).toEqual([
    { providerId, model: "scripted" },
  ]);

  const { id } = await client.send("Announce version 2");
  await page.goto(`${dashboard.url}/tasks/${id}`);
  await sees(page, "charged $0.0005");
  await button(page, "Approve").click();
  await sees(page, /It goes on at .*, or when a message comes/);
  expect((await client.inspect(id)).waiting.reason).toBe("sleep");
});
