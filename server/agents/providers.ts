import { isSameAddress } from "@/lib/address";
import { hasApiChoice, type ProviderChange, type ProviderInput } from "@/lib/contracts/providers";
import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { invalid } from "../core/errors";
import type { Provider } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import type { Warn } from "../core/warnings";
import { newHandle } from "./handles";
import { lossesAfterRepricing } from "./model-prices";
import { requireUnused, usedBy } from "./references";
import { accessAfter, checkReach } from "./saved-url";

const show = (row: Provider) => ({ ...row, hasApiKey: row.sealedApiKey !== null });

/** Only where they were given. */
const storedPrices = ({ modelPrices }: ProviderChange) =>
  modelPrices === undefined ? undefined : JSON.stringify(modelPrices ?? []);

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

export async function createProvider(
  core: Core,
  actor: Actor,
  input: ProviderInput & { handle?: string },
  warn: Warn,
) {
  const { apiKey, ...fields } = input;
  requireFit(fields.kind, fields);
  const reach = await checkReach(core, actor, [fields.baseUrl]);
  const { trusted, sealed } = accessAfter(core.secrets, actor, null, apiKey);
  warn(reach({ url: fields.baseUrl, trusted }));
  return core.db.$transaction(async (tx) => {
    const row = await tx.provider.create({
      data: {
        ...fields,
        handle: await newHandle(tx, "provider", actor.workspaceId, fields, warn),
        modelPrices: storedPrices(fields),
        workspaceId: actor.workspaceId,
        trusted,
        sealedApiKey: sealed,
      },
    });
    await audit(tx, actor, "provider.create", row.id, fields);
    return show(row);
  });
}

export async function updateProvider(
  core: Core,
  actor: Actor,
  id: string,
  change: ProviderChange,
  warn: Warn,
) {
  const { apiKey, ...fields } = change;
  const reach = await checkReach(core, actor, [fields.baseUrl]);
  return core.db.$transaction(async (tx) => {
    const before = await getProvider(tx, actor, id);
    const { baseUrl = before.baseUrl } = fields;
    requireFit(before.kind, { baseUrl, api: fields.api });
    const hasMoved = !isSameAddress(baseUrl, before.baseUrl);
    const kept = hasMoved ? null : { trusted: before.trusted, sealed: before.sealedApiKey };
    const { trusted, sealed } = accessAfter(core.secrets, actor, kept, apiKey);

    const warnings = reach({ url: baseUrl, trusted }, before.baseUrl);
    if (before.hasApiKey && !sealed) {
      const why = hasMoved ? ", which does not follow it to another address" : "";
      warnings.push(`${before.name} loses its API key${why}.${await usedBy(tx, actor.workspaceId, id)}`);
    }
    const modelPrices = storedPrices(fields) ?? before.modelPrices;
    warn([...warnings, ...(await lossesAfterRepricing(tx, before, { ...before, baseUrl, modelPrices }))]);

    // The URL is always written with its credential, so that two saves at once cannot mix theirs.
    const data = { ...fields, modelPrices, baseUrl, trusted, sealedApiKey: sealed };
    const after = show(await tx.provider.update({ where: { id }, data }));
    await audit(tx, actor, "provider.update", id, {
      ...fields,
      name: after.name,
      newCredential: !!apiKey,
      changes: changesOf(
        { ...before, modelPrices: JSON.parse(before.modelPrices) },
        { ...fields, hasApiKey: after.hasApiKey },
      ),
    });
    return after;
  });
}

export const deleteProvider = ({ db }: Core, actor: Actor, id: string, warn: Warn) =>
  db.$transaction(async (tx) => {
    const { name } = await getProvider(tx, actor, id);
    const versions = await requireUnused(tx, actor.workspaceId, { id, name });
    if (versions) warn([`Without ${name}, a rollback to ${versions} needs another provider.`]);
    await tx.provider.deleteMany({ where: { id } });
    await audit(tx, actor, "provider.delete", id, { name });
  });
