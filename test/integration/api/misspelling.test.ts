import { beforeAll, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { signUp } from "@/test/support/owner";

let owner;

beforeAll(async () => void (owner = await signUp((await startBerth()).url)));

const echo = { name: "Echo", description: "", runtime: { kind: "module", name: "echo" } };

test("a misspelt field is named with its nearest spelling at any depth, and the request succeeds", async () => {
  const agent = await owner.api.createAgent({
    body: {
      ...echo,
      runtime: { ...echo.runtime, option: {}, instructions: "Of another kind" },
      skills: [{ id: "a", name: "A", exampels: [] }],
      max_output_tokens: 5,
      constructor: 1,
    },
  });
  expect(agent).toMatchObject({ name: "Echo", maxOutputTokens: 4096 });
  expect(agent.warnings).toEqual([
    "The unknown field runtime.option was ignored. Did you mean options?",
    "The unknown field runtime.instructions was ignored.",
    "The unknown field skills[0].exampels was ignored. Did you mean examples?",
    "The unknown field max_output_tokens was ignored. Did you mean maxOutputTokens?",
    "The unknown field constructor was ignored.",
  ]);
});

test("so is a misspelt parameter, in the header too where the reply is no JSON", async () => {
  const said = "The unknown parameter agentid was ignored. Did you mean agentId?";
  expect((await owner.api.listTasks({ query: { agentid: "x" } })).warnings).toEqual([said]);
  expect((await owner.api.exportLedger({ query: { agentid: "x" } })).headers.get("berth-warning")).toBe(said);
});

test("free-form values, and a reply that is sent back, are no mistake", async () => {
  const outputSchema = { type: "object", properties: { anything: { type: "string" } } };
  const provider = await owner.api.createProvider({ body: { name: "P", kind: "openai", apiKey: "k" } });
  const runtime = { kind: "model", providerId: provider.id, model: "m", outputSchema };
  const agent = await owner.api.createAgent({ body: { ...echo, runtime } });
  const saved = await owner.api.updateAgent({ params: agent, body: { ...agent, name: "Again" } });
  expect([provider.warnings, agent.warnings, saved.warnings]).toEqual([undefined, undefined, undefined]);
});

test("many are named only in part", async () => {
  const body = { ...echo, ...Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`x${n}`, n])) };
  expect((await owner.api.createAgent({ body })).warnings.slice(10)).toEqual([
    "Further unknown fields were ignored.",
  ]);
});
