import { agentSpec, type AgentSpec } from "@/lib/contracts/agent-spec";
import type { AgentInput } from "@/lib/contracts/agents";
import type { Preconditions } from "@/lib/contracts/drafts";
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import type { Warn } from "../core/warnings";
import { newHandle } from "./handles";
import { resolveReferences } from "./references";
import { saveRemoteAccess, urlsOf, type SaveKind } from "./remote-access";
import { checkReach } from "./saved-url";
import { isSameSpec, specChanges } from "./spec-changes";
import type { AgentVersion } from "./agent-version";
import { findVersion } from "./versions";

export interface Save {
  input: AgentInput & Preconditions;
  /** In a rollback, the version that `input` was made from. */
  restored?: AgentVersion;
  /** The warnings about keys, tasks and prices, which only the layers above can work out. */
  consequences(tx: Tx, spec: AgentSpec, current?: AgentVersion): Promise<string[]>;
  warn: Warn;
}

/** Parsing leaves out what a version may not hold, remote credentials above all. */
export function specOf(input: AgentInput): AgentSpec {
  const spec = agentSpec.parse(input);
  const repeated = spec.skills.findIndex(
    ({ id }, i) => spec.skills.findIndex((skill) => skill.id === id) < i,
  );
  if (repeated >= 0) throw invalid(`skills[${repeated}].id`, "Another skill has this id");
  return spec;
}

/** Gives the step that ends a save's transaction: it stores a remote agent's credentials, and warns. */
export async function prepare(
  core: Core,
  actor: Actor,
  { input: { runtime }, consequences, warn }: Save,
  kind: SaveKind,
) {
  const given = runtime.kind === "remote" ? runtime : undefined;
  const reach = await checkReach(core, actor, given ? urlsOf(given) : []);
  return async (
    tx: Tx,
    agentId: string,
    resolved: { spec: AgentSpec; warnings: string[] },
    current?: AgentVersion,
  ) => {
    const remote = given && { agentId, current: current?.spec.runtime, given, kind, reach };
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
export async function createAgent(core: Core, actor: Actor, save: Save, handle?: string): Promise<string> {
  const { workspaceId } = actor;
  const finish = await prepare(core, actor, save, "update");
  return core.db.$transaction(async (tx) => {
    const resolved = await resolveReferences(tx, workspaceId, specOf(save.input));
    const { name } = resolved.spec;
    const { id } = await tx.agent.create({
      data: {
        workspaceId,
        handle: await newHandle(tx, "agent", workspaceId, { name, handle }, save.warn),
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

/** The agent's live version and its draft, which stay so until the transaction ends. */
export async function lockAgent(
  tx: Tx,
  { workspaceId }: Actor,
  id: string,
  { baseVersion, baseRevision }: Preconditions = {},
) {
  const [locked] = await tx.$queryRaw<{ version: number; revision: number }[]>`
    SELECT version, coalesce(draft_revision, 0) AS revision FROM agents
    WHERE id = ${id}::uuid AND workspace_id = ${workspaceId}::uuid FOR NO KEY UPDATE`;
  const { version, revision } = locked ?? noSuch("agent");
  if ((baseVersion ?? version) !== version)
    throw new BerthError("conflict", `Someone has saved version ${version} since. Reload, then save again.`);
  if ((baseRevision ?? revision) !== revision) {
    const deed = revision ? `saved draft ${revision}` : "promoted or discarded the draft";
    throw new BerthError("conflict", `Someone has ${deed} since. Reload, then try again.`);
  }
  return {
    current: (await findVersion(tx, id, version)) ?? noSuch("agent"),
    draft: revision ? await findVersion(tx, id, -revision) : null,
  };
}

/** Gives the live version's number. What is already current makes no version. */
export async function goLive(tx: Tx, actor: Actor, current: AgentVersion, spec: AgentSpec): Promise<number> {
  if (isSameSpec(spec, current.spec)) return current.number;
  const version = current.number + 1;
  await tx.agent.update({
    where: { id: current.agentId },
    data: { ...summaryOf(spec), version, versions: versionRow(actor, version, spec) },
  });
  return version;
}

export const hasNewCredential = ({ runtime }: AgentInput) => runtime.kind === "remote" && !!runtime.auth;

export async function updateAgent(core: Core, actor: Actor, id: string, save: Save): Promise<void> {
  const { input, restored } = save;
  const finish = await prepare(core, actor, save, restored ? "rollback" : "update");
  await core.db.$transaction(async (tx) => {
    const { current, draft } = await lockAgent(tx, actor, id, { baseVersion: input.baseVersion });
    const { spec, warnings } = await resolveReferences(
      tx,
      actor.workspaceId,
      specOf(input),
      (restored ?? current).spec,
    );
    const version = await goLive(tx, actor, current, spec);
    if (draft && version !== current.number)
      warnings.push(`The draft of ${spec.name} does not get this change, and promoting it would undo it.`);
    await audit(tx, actor, restored ? "agent.rollback" : "agent.update", id, {
      name: spec.name,
      version,
      restoredVersion: restored?.number,
      newCredential: hasNewCredential(input) || undefined,
      changes: specChanges(current.spec, spec),
    });
    await finish(tx, id, { spec, warnings }, current);
  });
}
