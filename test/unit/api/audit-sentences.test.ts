import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { changesOf } from "@/server/accounts/audit";
import { sentenceOf } from "@/server/accounts/audit-sentences";

const say = (action, detail) =>
  sentenceOf({ actorEmail: "Somebody", action, targetId: "0-89abcdef", detail });

test("every action that the server records has a sentence", () => {
  const actions = readdirSync("server", { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts") && !path.includes("generated"))
    .map((path) => readFileSync(`server/${path}`, "utf8"))
    .filter((source) => source.includes('/audit";'))
    .flatMap((source) => source.match(/(?<=\b(?:audit\w*\(|action\b)[^;]*")[a-z-]+\.[a-z-]+(?=")/g) ?? []);
  expect(actions).toEqual(expect.arrayContaining(["agent.rollback", "key.revoke", "tool-call.deny"]));
  expect(actions.filter((action) => say(action, {}).includes(action))).toEqual([]);
});

test.each([
  ["member.update", { email: "a@b.test", role: "owner" }, "changed the role of a@b.test to owner"],
  ["workspace.rename", { name: "New" }, "renamed the workspace to “New”"],
  ["task.cancel", {}, "canceled task 89abcdef"],
  ["tool-call.approve", { callId: "c1", approved: true }, "approved a tool call in task 89abcdef"],
  ["password.reset", {}, "had their password reset by the operator"],
  ["agent.update", { name: "A", version: 2 }, "saved version 2 of the agent “A”"],
  [
    "key.update",
    { name: "K", budgetMicroUsd: 2_500_000, expiresAt: null },
    "changed the key “K”: budget $2.50; expires at none",
  ],
  [
    "provider.update",
    { name: "P", baseUrl: "https://p.test", newCredential: true },
    "changed the provider “P”: base URL “https://p.test”; a new credential",
  ],
  [
    "key.rotate",
    { name: "K", graceSeconds: 0, newCardUrl: true },
    "rotated the key “K”, with no grace: a new Card URL",
  ],
  ["root-agent.set", { slug: null }, "took the root agent away"],
])("%s, as 0.1.0 recorded it, reads as a sentence", (action, detail, deed) => {
  expect(say(action, detail)).toBe(`Somebody ${deed}.`);
});

test("a change far into a long text is not shown as two equal beginnings", () => {
  const changes = changesOf({ instructions: "a".repeat(200) }, { instructions: "a".repeat(201) });
  expect(say("agent.update", { name: "A", version: 2, changes })).toContain(": instructions edited.");
});

test("a change names only what differs, with its old and new value", () => {
  const at = "2030-01-01T00:00:00.000Z";
  const changes = changesOf(
    {
      budgetMicroUsd: 1_000_000n,
      expiresAt: new Date(at),
      name: "K",
      runtime: { kind: "model", model: "a" },
    },
    {
      budgetMicroUsd: null,
      expiresAt: at,
      name: undefined,
      runtime: { kind: "model", model: "🚢".repeat(99) },
    },
  );
  expect(say("key.update", { name: "K", changes })).toBe(
    `Somebody changed the key “K”: budget from $1.00 to none; model from “a” to “${"🚢".repeat(80)}…”.`,
  );
});
