import { isDeepStrictEqual } from "node:util";
import { agentSpec, type AgentSpec } from "@/lib/contracts/agent-spec";
import type { AgentInput } from "@/lib/contracts/agents";
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import type { Warn } from "../core/warnings";
import { resolveReferences } from "./references";
import { saveRemoteAccess, urlsOf } from "./remote-access";
import { checkReach } from "./saved-url";
import { specChanges } from "./spec-changes";
import { findVersion, type AgentVersion } from "./versions";

export interface Save {
  input: AgentInput & { baseVersion?: number };
  /** In a rollback, the version that `input` was made from. */
  restored?: AgentVersion;
  /** The warnings about keys, tasks and prices, which only the layers above can work out. */
  consequences(tx: Tx, spec: AgentSpec, current?: AgentVersion): Promise<string[]>;
  warn: Warn;
}

/** Parsing leaves out what a version may not hold, remote credentials above all. */
function specOf(input: AgentInput): AgentSpec {
  const spec = agentSpec.parse(input);
  const repeated = spec.skills.findIndex(
    ({ id }, i) => spec.skills.findIndex((skill) => skill.id === id) < i,
  );
  if (repeated >= 0) throw invalid(`skills[${repeated}].id`, "Another skill has this id");
  return spec;
}

/** Gives the step that ends a save's transaction: it stores a remote agent's credentials, and warns. */
async function prepare(core: Core, actor: Actor, { input: { runtime }, restored, consequences, warn }: Save) {
  const given = runtime.kind === "remote" ? runtime : undefined;
  const reach = await checkReach(core, actor, given ? urlsOf(given) : []);
  return async (
    tx: Tx,
    agentId: string,
    resolved: { spec: AgentSpec; warnings: string[] },
    current?: AgentVersion,
  ) => {
    const remote = given && { agentId, current: current?.spec.runtime, given, isRollback: !!restored, reach };
    warn([
      ...resolved.warnings,
      ...(remote ? await saveRemoteAccess(tx, core.secrets, actor, remote) : []),
      ...(await consequences(tx, resolved.spec, current)),
    ]);
  };
}

/** What the agent's own row repeats of its current version. */
const summaryOf = ({ name, retentionDays = null }: AgentSpec) => ({ name, retentionDays });

const versionRow = (actor: Actor, number: number, spec: AgentSpec) => ({
  create: { number, spec: JSON.stringify(spec), authorEmail: actor.email },
});

/** Returns the agent's id. */
export async function createAgent(core: Core, actor: Actor, save: Save): Promise<string> {
  const { workspaceId } = actor;
  const finish = await prepare(core, actor, save);
  return core.db.$transaction(async (tx) => {
    const resolved = await resolveReferences(tx, workspaceId, specOf(save.input));
    const { name } = resolved.spec;
    const { id } = await tx.agent.create({
      data: {
        workspaceId,
        ...summaryOf(resolved.spec),
        version: 1,
        versions: versionRow(actor, 1, resolved.spec),
      },
    });
    await audit(tx, actor, "agent.create", id, { name });
    await finish(tx, id, resolved);
    return id;
  });
}

async function lockCurrent(tx: Tx, { workspaceId }: Actor, id: string, baseVersion?: number) {
  const [locked] = await tx.$queryRaw<{ version: number }[]>`
    SELECT version FROM agents WHERE id = ${id}::uuid AND workspace_id = ${workspaceId}::uuid
    FOR NO KEY UPDATE`;
  const current = (locked && (await findVersion(tx, id, locked.version))) ?? noSuch("agent");
  if (baseVersion === undefined || baseVersion === current.number) return current;
  throw new BerthError(
    "conflict",
    `Someone has saved version ${current.number} since. Reload, then save again.`,
  );
}

/** Saving what is already current makes no version. */
export async function updateAgent(core: Core, actor: Actor, id: string, save: Save): Promise<void> {
  const { input, restored } = save;
  const finish = await prepare(core, actor, save);
  await core.db.$transaction(async (tx) => {
    const current = await lockCurrent(tx, actor, id, input.baseVersion);
    const resolved = await resolveReferences(
      tx,
      actor.workspaceId,
      specOf(input),
      (restored ?? current).spec,
    );
    const { spec } = resolved;
    const changed = !isDeepStrictEqual(spec, current.spec);
    const version = current.number + Number(changed);
    if (changed) {
      await tx.agent.update({
        where: { id },
        data: { ...summaryOf(spec), version, versions: versionRow(actor, version, spec) },
      });
    }
    await audit(tx, actor, restored ? "agent.rollback" : "agent.update", id, {
      name: spec.name,
      version,
      restoredVersion: restored?.number,
      newCredential: input.runtime.kind === "remote" && input.runtime.auth ? true : undefined,
      changes: specChanges(current.spec, spec),
    });
    await finish(tx, id, resolved, current);
  });
}
