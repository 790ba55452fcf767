import { isDeepStrictEqual } from "node:util";
import { agentSpec, type AgentSpec } from "@/lib/contracts/agent-spec";
import type { AgentInput } from "@/lib/contracts/agents";
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { checkReferences } from "./references";
import { saveRemoteAccess } from "./remote-access";
import { findVersion } from "./versions";

/** Parsing leaves out what a version may not hold, remote credentials above all. */
async function specOf(tx: Tx, { workspaceId }: Actor, input: AgentInput): Promise<AgentSpec> {
  const spec = agentSpec.parse(input);
  const repeated = spec.skills.findIndex(
    ({ id }, i) => spec.skills.findIndex((skill) => skill.id === id) < i,
  );
  if (repeated >= 0) throw invalid(`skills[${repeated}].id`, "Another skill has this id");
  await checkReferences(tx, workspaceId, spec);
  return spec;
}

const versionRow = (actor: Actor, number: number, spec: AgentSpec) => ({
  create: { number, spec: JSON.stringify(spec), authorEmail: actor.email },
});

/** Returns the agent's id. */
export const createAgent = ({ db, secrets }: Core, actor: Actor, input: AgentInput) =>
  db.$transaction(async (tx) => {
    const spec = await specOf(tx, actor, input);
    const { id } = await tx.agent.create({
      data: {
        workspaceId: actor.workspaceId,
        name: spec.name,
        version: 1,
        versions: versionRow(actor, 1, spec),
      },
    });
    await saveRemoteAccess(tx, secrets, actor, id, input.runtime);
    await audit(tx, actor, "agent.create", id, { name: spec.name });
    return id;
  });

/** Saving what is already current makes no version. */
export const updateAgent = (
  { db, secrets }: Core,
  actor: Actor,
  id: string,
  input: AgentInput & { baseVersion?: number; restoredVersion?: number },
) =>
  db.$transaction(async (tx) => {
    const [locked] = await tx.$queryRaw<{ version: number }[]>`
      SELECT version FROM agents WHERE id = ${id}::uuid AND workspace_id = ${actor.workspaceId}::uuid
      FOR NO KEY UPDATE`;
    const current = (locked && (await findVersion(tx, id, locked.version))) ?? noSuch("agent");
    const { baseVersion = current.number, restoredVersion } = input;
    if (baseVersion !== current.number) {
      throw new BerthError(
        "conflict",
        `Someone has saved version ${current.number} since. Reload, then save again.`,
      );
    }

    const spec = await specOf(tx, actor, input);
    const changed = !isDeepStrictEqual(spec, current.spec);
    const version = current.number + Number(changed);
    if (changed) {
      await tx.agent.update({
        where: { id },
        data: { name: spec.name, version, versions: versionRow(actor, version, spec) },
      });
    }
    await saveRemoteAccess(tx, secrets, actor, id, input.runtime);
    const newCredential = input.runtime.kind === "remote" && input.runtime.auth ? true : undefined;
    const action = restoredVersion ? "agent.rollback" : "agent.update";
    await audit(tx, actor, action, id, { name: spec.name, version, restoredVersion, newCredential });
  });
