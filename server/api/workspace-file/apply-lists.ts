/** An agent's triggers and cases, which have no handle, and are known by their names. */
import { messagesOf, type TestCase } from "@/lib/contracts/cases";
import { triggerDefinition } from "@/lib/contracts/triggers";
import type { AgentEntry } from "@/lib/contracts/workspace-file";
import { changesOf } from "../../accounts/audit";
import { deleteCase, insertCase, updateCase } from "../../cases/save-case";
import { createTrigger, deleteTrigger, updateTrigger } from "../../triggers/save-trigger";
import { isSame, unlessSame, within, type Application } from "./application";
import type { Stored } from "./read-workspace";

type TriggerEntry = AgentEntry["triggers"][number];
type StoredTrigger = Stored<"agents">["triggers"][number];

/** Triggers may share a name. One that has not changed is then not taken for its namesake. */
function pairUp(stored: StoredTrigger[], entries: TriggerEntry[]) {
  const pairs = new Map<TriggerEntry, StoredTrigger>();
  const unlisted = new Set(stored);
  for (const partOf of [
    (each: object) => triggerDefinition.parse(each),
    ({ kind, name }: TriggerEntry) => [kind, name],
  ]) {
    for (const entry of entries.filter((each) => !pairs.has(each))) {
      const match = [...unlisted].find(({ definition }) => isSame(partOf(definition), partOf(entry)));
      if (match && unlisted.delete(match)) pairs.set(entry, match);
    }
  }
  return { pairs, unlisted };
}

async function applyTrigger(run: Application, handle: string, entry: TriggerEntry, stored?: StoredTrigger) {
  const { deps, actor, warn } = run;
  const name = `${handle}/${entry.name}`;
  const definition = triggerDefinition.parse(entry);
  const { kind, ...fields } = definition;
  const hook = entry.kind === "webhook" ? entry : undefined;
  const keepsScheme =
    stored?.definition.kind === "webhook" && stored.definition.signature === hook?.signature;
  const kept = keepsScheme ? stored.secret : null;
  const secret = (hook?.secret ? run.secret(hook.secret, "secret", null, kept) : kept) ?? undefined;

  if (!stored) {
    const input = definition.kind === "webhook" ? { ...definition, secret } : definition;
    const { url } = await createTrigger(deps, actor, run.idOf("agents", handle, "name"), input, warn);
    run.record("create", "trigger", name, { url: run.input.dryRun ? undefined : url });
  } else if (
    run.recordUpdate("trigger", name, changesOf(stored.definition, fields), [stored.secret, secret])
  ) {
    await updateTrigger(deps, actor, stored.id, { ...fields, secret: unlessSame(kept, secret) }, warn);
  }
}

export async function applyTriggers(
  run: Application,
  handle: string,
  entries: TriggerEntry[],
): Promise<void> {
  const { pairs, unlisted } = pairUp(run.stored.agents.get(handle)?.triggers ?? [], entries);
  for (const { id, definition } of unlisted) {
    if (run.recordUnlisted("trigger", `${handle}/${definition.name}`))
      await deleteTrigger(run.deps, run.actor, id);
  }
  for (const [index, entry] of entries.entries())
    await within(`triggers[${index}]`, () => applyTrigger(run, handle, entry, pairs.get(entry)));
}

async function applyCase(run: Application, handle: string, entry: TestCase, all: Stored<"agents">["cases"]) {
  const { deps, actor } = run;
  const name = `${handle}/${entry.name}`;
  const stored = all.find((each) => each.name === entry.name);
  if (!stored) {
    // A case that was made from a task still goes with that task's erasure when the file renames it.
    const source = all.find(
      (each) => each.sourceTaskId && isSame(messagesOf(each.definition), messagesOf(entry)),
    );
    await insertCase(
      deps.db,
      actor,
      run.idOf("agents", handle, "name"),
      entry,
      source?.sourceTaskId ?? undefined,
    );
    run.record("create", "case", name);
  } else if (!isSame(stored.definition, entry)) {
    await updateCase(deps, actor, stored.id, entry);
    const fields = Object.keys({ ...stored.definition, ...entry }) as (keyof TestCase)[];
    const edited = fields.filter((field) => !isSame([stored.definition[field]], [entry[field]]));
    run.record("update", "case", name, { details: edited.map((field) => `${field} edited`) });
  }
}

export async function applyCases(run: Application, handle: string, entries: TestCase[]): Promise<void> {
  const stored = run.stored.agents.get(handle)?.cases ?? [];
  for (const { id, name } of stored.filter(({ name }) => !entries.some((entry) => entry.name === name))) {
    if (run.recordUnlisted("case", `${handle}/${name}`)) await deleteCase(run.deps, run.actor, id);
  }
  for (const [index, entry] of entries.entries())
    await within(`cases[${index}]`, () => applyCase(run, handle, entry, stored));
}
