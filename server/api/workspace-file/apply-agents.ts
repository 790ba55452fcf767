import { isSameAddress } from "@/lib/address";
import { agentInput, type AgentInput, type RemoteAuth } from "@/lib/contracts/agents";
import type { AgentEntry } from "@/lib/contracts/workspace-file";
import { isSameServer } from "../../agents/remote-access";
import { createAgent, specOf, updateAgent } from "../../agents/save-agent";
import { specChanges } from "../../agents/spec-changes";
import { parse } from "../../core/errors";
import { consequencesOf } from "../consequences";
import { unlessSame, within, type Application } from "./application";
import { applyCases, applyTriggers } from "./apply-lists";

type Runtime = AgentEntry["runtime"];

const delegatesOf = ({ runtime }: AgentEntry) => ("delegates" in runtime ? runtime.delegates : []);

function authOf(
  run: Application,
  { url, endpoint, auth }: Extract<Runtime, { kind: "remote" }>,
  kept: RemoteAuth | null,
) {
  if (!auth) return auth === undefined ? kept : null;
  if (auth.type === "oauth") {
    const isKept = kept?.type === "oauth" && isSameAddress(kept.tokenUrl, auth.tokenUrl);
    const field = "runtime.auth.clientSecret";
    return {
      ...auth,
      clientSecret: run.secret(auth.clientSecret, field, auth.tokenUrl, isKept ? kept.clientSecret : null),
    };
  }
  const secretFor = (each: string) =>
    run.secret(auth.token, "runtime.auth.token", each, kept?.type === "oauth" ? null : kept?.token);
  if (endpoint) secretFor(endpoint);
  return { ...auth, token: secretFor(url) };
}

/** It leaves out the delegates that the file has yet to create. */
function inputOf(run: Application, entry: AgentEntry, kept: RemoteAuth | null): AgentInput {
  const { runtime, models } = entry;
  const delegateAgentIds = delegatesOf(entry).flatMap((handle, i) =>
    run.lists("agents", handle)
      ? (run.ids.agents.get(handle) ?? [])
      : run.idOf("agents", handle, `runtime.delegates[${i}]`),
  );
  return parse(agentInput, {
    ...entry,
    runtime: {
      ...runtime,
      delegateAgentIds,
      ...(runtime.kind === "remote" && { auth: authOf(run, runtime, kept) }),
      ...(runtime.kind === "model" && {
        providerId: run.idOf("providers", runtime.provider, "runtime.provider"),
        tools: runtime.tools.map((tool, i) => ({
          ...tool,
          serverId: run.idOf("mcpServers", tool.server, `runtime.tools[${i}].server`),
        })),
      }),
    },
    ...(models && {
      models: models.map(({ provider, model }, i) => ({
        providerId: run.idOf("providers", provider, `models[${i}].provider`),
        model,
      })),
    }),
  });
}

/** For the plan, which speaks of handles as the file does. */
function withHandles({ ids, stored }: Application, changes: object): object {
  const handles = new Map<string, string>([
    ...Object.values(stored).flatMap((section) =>
      [...section.values()].map(({ id, handle }) => [id, handle] as const),
    ),
    ...Object.values(ids).flatMap((section) => [...section].map(([handle, id]) => [id, handle] as const)),
  ]);
  const fields = { providerId: "provider", serverId: "server", delegateAgentIds: "delegates" };
  return JSON.parse(
    JSON.stringify(changes)
      .replace(/[\da-f-]{36}/g, (id) => handles.get(id) ?? id)
      .replace(
        /(providerId|serverId|delegateAgentIds)(?=\\?":)/g,
        (field) => fields[field as keyof typeof fields],
      ),
  );
}

async function applyAgent(run: Application, handle: string, entry: AgentEntry): Promise<void> {
  const { deps, actor, warn } = run;
  const stored = run.stored.agents.get(handle);
  const [before, after] = [stored?.spec.runtime, entry.runtime];
  const stays = before?.kind === "remote" && after.kind === "remote" && isSameServer(before, after);
  const input = inputOf(run, entry, stays ? (stored?.auth ?? null) : null);
  const auth = input.runtime.kind === "remote" ? input.runtime.auth : null;
  if (stored) {
    const changes = withHandles(run, specChanges(stored.spec, specOf(input)));
    if (!run.recordUpdate("agent", handle, changes, [stored.auth, auth])) return;
    if (stays && input.runtime.kind === "remote") input.runtime.auth = unlessSame(stored.auth, auth);
  }

  await deps.runtimes.checkSpec(input);
  const save = { input, consequences: consequencesOf(deps), warn };
  const id = run.ids.agents.get(handle);
  if (id) return updateAgent(deps, actor, id, save);
  run.ids.agents.set(handle, await createAgent(deps, actor, save, handle));
  run.record("create", "agent", handle);
}

/** Each agent after those that it delegates to. Where that is a circle, one of them is saved a second time. */
export async function applyAgents(run: Application): Promise<void> {
  const listed = new Map(
    Object.entries(run.input.file.agents).map(([key, entry]) => [key.toLowerCase(), { key, entry }]),
  );
  const begun = new Set<string>();
  const later: (() => Promise<void>)[] = [];

  async function visit(handle: string): Promise<void> {
    const { key, entry } = listed.get(handle) ?? {};
    if (!entry || begun.has(handle)) return;
    begun.add(handle);
    for (const delegate of delegatesOf(entry)) await visit(delegate);

    const place = `file.agents.${key}`;
    const save = () => within(place, () => applyAgent(run, handle, entry));
    if (delegatesOf(entry).some((each) => listed.has(each) && !run.ids.agents.has(each))) {
      later.push(save);
      if (!run.ids.agents.has(handle)) await save();
    } else await save();
    await within(place, () => applyTriggers(run, handle, entry.triggers));
    await within(place, () => applyCases(run, handle, entry.cases));
  }

  for (const handle of listed.keys()) await visit(handle);
  for (const save of later) await save();
}
