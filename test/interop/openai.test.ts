import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { freePort, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { host, modelRuntime, statusText, tokenPrices } from "@/test/support/hosting";
import { ask } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { startNginx } from "@/test/support/nginx";
import { signUp } from "@/test/support/owner";
import { runPython, servePython } from "./python";

let berth, gateway, owner, model, runtime;
beforeAll(async () => {
  const port = await freePort();
  berth = await startBerth({ BERTH_A2A_URL: `http://127.0.0.1:${port}/share/api/a2a` });
  gateway = await startNginx({ port, berthPort: berth.settings.PORT });
  owner = await signUp(berth.url);
  model = await startModelServer();
  runtime = await modelRuntime(owner, model);
});

test.each(["directly", "behind the gateway"])("the Python client talks to an agent %s", async (way) => {
  const { access } = await host(owner, runtime);
  const base = way === "directly" ? berth.url : `${gateway.url}/share`;
  const snippet = readFileSync("docs/openai.md", "utf8").split("```python\n")[1].split("```")[0];
  model.play("Ahoy", ask("Which city?"), { text: ["Sunny", " and", " mild"] }, { status: 401 });

  expect(
    await runPython("openai", "call_with_openai.py", `${base}/api/openai/v1`, access.key, snippet),
  ).toEqual({
    printed: "Ahoy\n",
    question: "Which city?",
    answer: "Sunny and mild",
    sameTask: true,
    outputTokens: 3,
    failure: [502, "task_failed"],
  });
  expect((await owner.api.listTasks({ query: { keyId: access.id } })).items).toHaveLength(3);
});

test("the example's model calls are charged to its task, and stopped by the budget, behind the gateway", async () => {
  const url = await servePython("agent-framework", "../../../examples/metered-models/agent.py");
  const models = [{ providerId: runtime.providerId, model: runtime.model }];
  const fields = { models, priceMicroUsd: tokenPrices, maxOutputTokens: 100 };
  const agent = await host(owner, { kind: "remote", url }, fields, { budgetMicroUsd: 5000 });
  const lookUp = { toolCalls: [{ name: "depth_of", input: { quay: "north" } }] };

  model.play(
    { ...lookUp, usage: { input: 50, output: 10 } },
    { text: ["North", " quay"], usage: { input: 70, output: 2 } },
  );
  const task = await agent.send("I draw six metres");
  expect(answerOf(task)).toBe("North quay");
  expect(model.requests[1].lastText).toBe("7.5 metres");
  expect(task.metadata.berth.receipt).toMatchObject({
    inputTokens: 120,
    outputTokens: 12,
    costMicroUsd: 144,
  });

  model.play({ ...lookUp, usage: { input: 4700, output: 10 } });
  const stopped = await agent.send("And now?");
  expect([stopped.status.state, statusText(stopped)]).toEqual([
    "TASK_STATE_REJECTED",
    expect.stringMatching(/budget/),
  ]);
  expect(stopped.metadata.berth.receipt.costMicroUsd).toBe(4720);
});
