import { hasApiChoice, type ProviderChange, type ProviderInput } from "@/lib/contracts/providers";
import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { invalid } from "../core/errors";
import type { Provider } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import { requireUnused } from "./references";
import { accessAfter } from "./saved-url";

const show = (row: Provider) => ({ ...row, hasApiKey: row.sealedApiKey !== null });

function requireFit(kind: string, { baseUrl, api }: Pick<ProviderChange, "baseUrl" | "api">): void {
  if (api && !hasApiChoice(kind)) throw invalid("api", "Only for a provider of the kind openai or azure");
  if (baseUrl) return;
  if (kind === "openai-compatible")
    throw invalid("baseUrl", "Required for an OpenAI-compatible server, such as http://localhost:11434/v1");
  if (kind === "azure") throw invalid("baseUrl", "Required for Azure, such as https://NAME.openai.azure.com");
}

export const getProvider = async (db: Tx, { workspaceId }: Actor, id: string) =>
  show((await db.provider.findUnique({ where: { id, workspaceId } })) ?? noSuch("provider"));

export const listProviders = async ({ db }: Core, { workspaceId }: Actor, query: PageQuery) =>
  toPage((await db.provider.findMany(newestFirst(query, { workspaceId }))).map(show), query);

export const createProvider = ({ db, secrets }: Core, actor: Actor, { apiKey, ...fields }: ProviderInput) =>
  db.$transaction(async (tx) => {
    requireFit(fields.kind, fields);
    const { trusted, sealed } = accessAfter(secrets, actor, null, apiKey);
    const row = await tx.provider.create({
      data: { ...fields, workspaceId: actor.workspaceId, trusted, sealedApiKey: sealed },
    });
    await audit(tx, actor, "provider.create", row.id, fields);
    return show(row);
  });

export const updateProvider = (
  { db, secrets }: Core,
  actor: Actor,
  id: string,
  { apiKey, ...fields }: ProviderChange,
) =>
  db.$transaction(async (tx) => {
    const before = await getProvider(tx, actor, id);
    const baseUrl = fields.baseUrl === undefined ? before.baseUrl : fields.baseUrl;
    requireFit(before.kind, { baseUrl, api: fields.api });
    const kept = baseUrl === before.baseUrl ? { trusted: before.trusted, sealed: before.sealedApiKey } : null;
    const { trusted, sealed } = accessAfter(secrets, actor, kept, apiKey);
    // The URL is always written with its credential, so that two saves at once cannot mix theirs.
    const row = await tx.provider.update({
      where: { id },
      data: { ...fields, baseUrl, trusted, sealedApiKey: sealed },
    });
    await audit(tx, actor, "provider.update", id, { ...fields, name: row.name, newCredential: !!apiKey });
    return show(row);
  });

export const deleteProvider = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const provider = await getProvider(tx, actor, id);
    await requireUnused(tx, actor.workspaceId, provider);
    await tx.provider.deleteMany({ where: { id } });
    await audit(tx, actor, "provider.delete", id, { name: provider.name });
  });
