/** A connector's status is written apart from its socket's end, and either may come first. */
import { expect, test } from "vitest";
import { forgetConnector, recordConnector, updateConnector } from "@/server/agents/connectors";
import { startBerth } from "@/test/support/berth";
import { connectedAgent, presenceOf } from "@/test/support/connector";
import { signUp } from "@/test/support/owner";

const { url, services } = await startBerth();
const { db } = services;
const owner = await signUp(url);

async function recordedConnector() {
  const { agent, tokenId } = await connectedAgent(owner);
  const presence = presenceOf({ id: tokenId, agentId: agent.id });
  await recordConnector(db, presence, { description: "First" }, 60);
  return { presence, record: () => db.connectedAgent.findUnique({ where: { agentId: agent.id } }) };
}

test("a status declares the agent's Card only if its code is new", async () => {
  const { presence, record } = await recordedConnector();
  await updateConnector(db, presence, { description: "Same code" });
  expect((await record()).profile).toContain("First");
  await updateConnector(db, { ...presence, codeVersion: "edited" }, { description: "Edited" });
  expect((await record()).profile).toContain("Edited");
});

test("one that comes after its connector has left changes neither the Card nor when the agent went offline", async () => {
  const { presence, record } = await recordedConnector();
  await forgetConnector(db, presence);
  const before = await record();
  await updateConnector(db, presence, { description: "Late" });
  expect(await record()).toEqual(before);
});
