import { expect, test } from "vitest";
import { fullMatrix } from "@/test/support/matrix";
import { hostOn } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { button, dialog, field, sees, submit } from "./support/browser";
import { soon, useDashboard } from "./support/use-dashboard";

const dashboard = useDashboard();

test("a provider's test says which API a model needs, and passes once it is chosen", async () => {
  const model = await startModelServer(undefined, { service: "openai" });
  const page = await dashboard.open("/settings/connections", await signUp(dashboard.url));
  await button(page, "Add provider").click();
  await field(dialog(page), "Kind").selectOption("OpenAI");
  await submit(page, "Add provider", { Name: "Proxy", "Base URL": model.baseUrl });
  await button(page, "Test Proxy").click();
  await submit(page, "Test model", { Model: "gpt-5.6" });
  await sees(dialog(page), "with its API (api) set");
  await page.keyboard.press("Escape");

  await button(page, "Edit Proxy").click();
  await field(dialog(page), "API").selectOption("Responses");
  await submit(page, "Save");
  await button(page, "Test Proxy").click();
  await submit(page, "Test model", { Model: "gpt-5.6" });
  await sees(dialog(page), "gpt-5.6 answered.");
});

test.runIf(fullMatrix)(
  "the editor tests settings that are not saved yet, and saves the effort and the window",
  async () => {
    const owner = await signUp(dashboard.url);
    const { agent, sent } = await hostOn(owner, { service: "openai" });
    const page = await dashboard.open(`/agents/${agent.id}/edit`, owner);
    await field(page, "Reasoning effort").selectOption("minimal");
    await button(page, "Test model").click();
    await sees(dialog(page), "Choose another reasoning effort");
    await page.keyboard.press("Escape");

    await field(page, "Reasoning effort").selectOption("high");
    await field(page, "Context window").fill("128,000");
    await button(page, "Test model").click();
    await sees(dialog(page), "gpt-5.6 answered.");
    expect(sent()).toMatchObject({ reasoning: { effort: "high" }, tools: [{ name: "ask_caller" }] });
    await page.keyboard.press("Escape");

    await button(page, "Save changes").click();
    await soon(async () => (await owner.api.getAgent({ params: agent })).runtime).toMatchObject({
      reasoningEffort: "high",
      contextTokens: 128_000,
    });
  },
);
