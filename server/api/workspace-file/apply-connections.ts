/** A file's providers and MCP servers. A secret that it leaves out stays for as long as its address does. */
import { isSameAddress } from "@/lib/address";
import { mcpServerInput } from "@/lib/contracts/mcp-servers";
import { providerInput } from "@/lib/contracts/providers";
import type { McpServerEntry, ProviderEntry } from "@/lib/contracts/workspace-file";
import { changesOf } from "../../accounts/audit";
import { createMcpServer, updateMcpServer } from "../../agents/mcp-servers";
import { createProvider, updateProvider } from "../../agents/providers";
import { invalid, parse } from "../../core/errors";
import { defaultUrls } from "../../runtimes/model/providers";
import { unlessSame, type Application } from "./application";
import type { Stored } from "./read-workspace";

export async function applyProvider(run: Application, handle: string, entry: ProviderEntry): Promise<void> {
  const { deps, actor, warn } = run;
  const { name = handle, kind, api = null, baseUrl = null, modelPrices } = entry;
  const fields = { name, api, baseUrl, modelPrices: modelPrices ?? [] };
  const stored = run.stored.providers.get(handle);
  const kept = stored && isSameAddress(stored.baseUrl, baseUrl) ? stored.apiKey : null;
  const url = baseUrl ?? defaultUrls[kind] ?? null;
  const given = entry.apiKey && run.secret(entry.apiKey, "apiKey", url, kept);
  const { apiKey = kept } = parse(providerInput, { ...fields, kind, apiKey: given });

  if (!stored) {
    const { id } = await createProvider(deps, actor, { ...fields, kind, apiKey, handle }, warn);
    run.ids.providers.set(handle, id);
    run.record("create", "provider", handle);
  } else if (stored.kind !== kind) {
    throw invalid("kind", `Cannot be changed from ${stored.kind}. Give the new provider another handle`);
  } else if (run.recordUpdate("provider", handle, changesOf(stored, fields), [stored.apiKey, apiKey])) {
    await updateProvider(deps, actor, stored.id, { ...fields, apiKey: unlessSame(kept, apiKey) }, warn);
  }
}

type Credentials = Pick<Stored<"mcpServers">, "headers" | "auth">;

const none: Credentials = { headers: {}, auth: null };

function credentialsOf(
  run: Application,
  { url, headers, auth }: McpServerEntry,
  kept: Credentials,
): Credentials {
  const keptHeader = (name: string) =>
    Object.entries(kept.headers).find(([each]) => each.toLowerCase() === name.toLowerCase())?.[1];
  const keptSecret = isSameAddress(kept.auth?.tokenUrl, auth?.tokenUrl) ? kept.auth?.clientSecret : null;
  const values = Object.entries(headers ?? {}).map(([name, variable]) => [
    name,
    run.secret(variable, `headers.${name}`, url, keptHeader(name)),
  ]);
  const given = parse(mcpServerInput.pick({ headers: true, auth: true }), {
    headers: Object.fromEntries(values),
    auth: auth && {
      ...auth,
      clientSecret: run.secret(auth.clientSecret, "auth.clientSecret", auth.tokenUrl ?? url, keptSecret),
    },
  });
  return {
    headers: headers === undefined ? kept.headers : (given.headers ?? {}),
    auth: given.auth === undefined ? kept.auth : given.auth,
  };
}

const unlessNone = ({ headers, auth }: Credentials) =>
  auth || Object.keys(headers).length > 0 ? { headers, auth } : null;

export async function applyMcpServer(run: Application, handle: string, entry: McpServerEntry): Promise<void> {
  const { deps, actor, warn } = run;
  const fields = { name: entry.name ?? handle, url: entry.url };
  const stored = run.stored.mcpServers.get(handle);
  const kept = stored && isSameAddress(stored.url, entry.url) ? stored : none;
  const wanted = credentialsOf(run, entry, kept);
  const input = {
    ...fields,
    headers: unlessSame(kept.headers, wanted.headers),
    auth: unlessSame(kept.auth, wanted.auth),
  };

  if (!stored) {
    const { id } = await createMcpServer(deps, actor, { ...input, handle }, warn);
    run.ids.mcpServers.set(handle, id);
    run.record("create", "mcp-server", handle);
  } else if (
    run.recordUpdate("mcp-server", handle, changesOf(stored, fields), [stored, wanted].map(unlessNone))
  ) {
    await updateMcpServer(deps, actor, stored.id, input, warn);
  }
}
