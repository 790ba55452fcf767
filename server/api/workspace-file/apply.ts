/**
 * Applies a file through the use cases of the single routes, so that their checks, warnings and audit entries hold,
 * but in one transaction. A dry run does the same, and rolls it back.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { ApplyInput, Plan, WorkspaceFile } from "@/lib/contracts/workspace-file";
import type { Actor } from "../../accounts/actor";
import { lockHandles } from "../../agents/handles";
import { deleteMcpServer } from "../../agents/mcp-servers";
import { deleteProvider } from "../../agents/providers";
import { agentsUsing } from "../../agents/references";
import { urlsOf } from "../../agents/remote-access";
import { lookupMs } from "../../agents/saved-url";
import type { Db, Tx } from "../../core/database";
import { BerthError } from "../../core/errors";
import type { Outbound } from "../../core/outbound";
import { named, type Warn } from "../../core/warnings";
import { deleteAgent } from "../deletion";
import type { ApiDeps } from "../handler";
import { Application, within } from "./application";
import { applyAgents } from "./apply-agents";
import { applyMcpServer, applyProvider } from "./apply-connections";
import { readWorkspace } from "./read-workspace";

/** In the order in which they can go. */
const deletable = [
  { section: "agents", kind: "agent", remove: deleteAgent },
  { section: "mcpServers", kind: "mcp-server", remove: deleteMcpServer },
  { section: "providers", kind: "provider", remove: deleteProvider },
] as const;

class DryRun extends Error {
  constructor(readonly run: Application) {
    super("A dry run is rolled back");
  }
}

const urlsIn = ({ providers, mcpServers, agents }: WorkspaceFile) => [
  ...Object.values(providers).map(({ baseUrl }) => baseUrl),
  ...Object.values(mcpServers).flatMap(({ url, auth }) => [url, auth?.tokenUrl]),
  ...Object.values(agents).flatMap(({ runtime, triggers }) => [
    ...(runtime.kind === "remote" ? urlsOf(runtime) : []),
    ...triggers.map(({ resultUrl }) => resultUrl),
  ]),
];

/** Looks the file's hosts up ahead, so that the transaction waits for no name server. */
async function lookUpAhead(outbound: Outbound, file: WorkspaceFile): Promise<Outbound> {
  const refusals = new Map<string, unknown>();
  const origins = new Set(urlsIn(file).flatMap((url) => (url ? new URL(url).origin : [])));
  const lookups = [...origins].map((origin) =>
    outbound.check(origin).catch((error) => refusals.set(origin, error)),
  );
  await Promise.race([Promise.all(lookups), sleep(lookupMs, undefined, { ref: false })]);
  return {
    ...outbound,
    async check(url) {
      const refusal = refusals.get(new URL(url).origin);
      if (refusal) throw refusal;
    },
  };
}

/** A client whose transactions all join this one. */
const joining = (tx: Tx) =>
  new Proxy(tx, {
    get: (target, name) =>
      name === "$transaction" ? (work: (tx: Tx) => unknown) => work(tx) : Reflect.get(target, name),
  }) as Db;

/** Records what the file lacks, and makes sure that what is to be deleted can be. */
async function planDeletions(run: Application): Promise<void> {
  const { deps, actor, stored, ids } = run;
  const staying = new Set(ids.agents.values());
  for (const { section, kind } of deletable) {
    for (const { id, handle } of stored[section].values()) {
      if (run.lists(section, handle) || !run.recordUnlisted(kind, handle)) continue;
      const users = (await agentsUsing(deps.db, actor.workspaceId, id)).filter((user) =>
        staying.has(user.id),
      );
      if (users.length > 0)
        throw new BerthError(
          "conflict",
          `${handle} cannot be deleted, since it is used by ${named("agent", users)}.`,
        );
      if (kind === "agent")
        run.warn([`The agent ${handle} is deleted with its keys and its tasks, for good.`]);
    }
  }
}

async function applyAll(run: Application): Promise<void> {
  const { providers, mcpServers } = run.input.file;
  for (const [key, entry] of Object.entries(providers))
    await within(`file.providers.${key}`, () => applyProvider(run, key.toLowerCase(), entry));
  for (const [key, entry] of Object.entries(mcpServers))
    await within(`file.mcpServers.${key}`, () => applyMcpServer(run, key.toLowerCase(), entry));
  await applyAgents(run);
  await planDeletions(run);
}

export async function applyFile(deps: ApiDeps, actor: Actor, input: ApplyInput, warn: Warn): Promise<Plan> {
  const { workspaceId } = actor;
  deps.ensureRoom(0);
  const outbound = await lookUpAhead(deps.outbound, input.file);
  const run = await deps.db
    .$transaction(async (tx) => {
      await lockHandles(tx, workspaceId);
      const stored = await readWorkspace(tx, deps.secrets, workspaceId);
      const run = new Application({ ...deps, db: joining(tx), outbound }, actor, input, stored);
      await applyAll(run);
      warn(run.warnings);
      if (input.dryRun) throw new DryRun(run);
      return run;
    })
    .catch((error) => (error instanceof DryRun ? error.run : Promise.reject(error)));
  if (input.dryRun) return run;
  deps.auth.forget();

  // An agent's tasks are canceled and deleted in transactions of their own, so this waits for the commit.
  for (const { section, remove } of input.prune ? deletable : []) {
    for (const { id, handle } of run.stored[section].values())
      if (!run.lists(section, handle)) await remove(deps, actor, id, () => {});
  }
  return run;
}
