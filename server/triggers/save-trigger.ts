import { timesAfter } from "@/lib/schedule";
import {
  triggerDefinition,
  type TriggerChange,
  type TriggerDefinition,
  type TriggerInput,
} from "@/lib/contracts/triggers";
import type { Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import { requireAgent } from "../agents/read-agents";
import type { Config } from "../core/config";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid, parse } from "../core/errors";
import { hashToken, newToken } from "../core/secrets";
import type { Warn } from "../core/warnings";
import { checkAddress } from "../push/webhook";
import { checkSecret } from "./signatures";
import { requireTrigger, type StoredTrigger } from "./trigger";
import { chooseKey, giveUpKey, unboundedWebhooks } from "./trigger-keys";

/** What a save has to show its owner, this once. */
export interface Saved {
  id: string;
  url?: string;
  /** Of the key that was issued. */
  secretHash?: string;
}

function newUrl({ callersUrl }: Config) {
  const token = newToken("hook");
  return { url: `${callersUrl}/hooks/${token}`, tokenHash: hashToken(token) };
}

const firstRunOf = (definition: TriggerDefinition) =>
  (definition.kind === "schedule" && definition.enabled && timesAfter(definition, new Date(), 1)[0]) || null;

/** A save that leaves this alone must not lose a run that is due. */
const timingOf = (definition: TriggerDefinition) =>
  definition.kind === "schedule" && [definition.cron, definition.timeZone, definition.enabled].join();

const isOpenWebhook = ({ kind, enabled }: TriggerDefinition) => kind === "webhook" && enabled;

const signatureOf = (definition?: TriggerDefinition) =>
  definition?.kind === "webhook" ? definition.signature : null;

/** A secret is kept for as long as its scheme is. */
function sealSecret(
  { secrets }: Core,
  definition: TriggerDefinition,
  secret?: string,
  before?: StoredTrigger,
) {
  const scheme = signatureOf(definition);
  if (!scheme && secret)
    throw invalid("signature", "Must say how the secret is used: standard-webhooks or github");
  if (!scheme) return null;
  if (!secret && before && scheme === signatureOf(before.definition)) return before.sealedSecret;
  if (!secret) throw invalid("secret", "Is needed to check signatures");
  checkSecret(scheme, secret);
  return secrets.seal(secret);
}

export async function createTrigger(
  core: Core,
  actor: Actor,
  agentId: string,
  input: TriggerInput,
  warn: Warn,
): Promise<Saved> {
  const { db, config } = core;
  const { name: agentName } = await requireAgent(db, actor, agentId);
  const definition = parse(triggerDefinition, input);
  const sealedSecret = sealSecret(core, definition, input.kind === "webhook" ? input.secret : undefined);
  if (definition.resultUrl) await checkAddress(core, definition.resultUrl, "resultUrl");
  const hook = definition.kind === "webhook" ? newUrl(config) : undefined;

  return db.$transaction(async (tx) => {
    const { secretHash, ...key } = await chooseKey(tx, config, actor, { agentId, name: input.name }, input);
    const { id } = await tx.trigger.create({
      data: {
        workspaceId: actor.workspaceId,
        agentId,
        ...key,
        definition: JSON.stringify(definition),
        tokenHash: hook?.tokenHash,
        sealedSecret,
        nextRunAt: firstRunOf(definition),
      },
    });
    if (isOpenWebhook(definition)) warn(await unboundedWebhooks(tx, key.keyId));
    const set = Object.entries(definition).filter(([, value]) => value !== null);
    await audit(tx, actor, "trigger.create", id, { ...Object.fromEntries(set), agentId, agentName });
    return { id, url: hook?.url, secretHash };
  });
}

async function lockTrigger(tx: Tx, actor: Actor, id: string): Promise<StoredTrigger> {
  await tx.$executeRaw`
    SELECT FROM triggers WHERE id = ${id}::uuid AND workspace_id = ${actor.workspaceId}::uuid FOR NO KEY UPDATE`;
  return requireTrigger(tx, actor, id);
}

function redefine({ definition }: StoredTrigger, fields: TriggerChange): TriggerDefinition {
  const foreign = Object.keys(fields).find((field) => !(field in definition));
  if (foreign) throw invalid(foreign, `Is not a field of a ${definition.kind}`);
  return parse(triggerDefinition, { ...definition, ...fields });
}

export async function updateTrigger(
  core: Core,
  actor: Actor,
  id: string,
  change: TriggerChange,
  warn: Warn,
): Promise<Saved> {
  const { keyId, customerId, budget, budgetMicroUsd, secret, ...fields } = change;
  if (fields.resultUrl) await checkAddress(core, fields.resultUrl, "resultUrl");

  return core.db.$transaction(async (tx) => {
    const before = await lockTrigger(tx, actor, id);
    const { agentId } = before;
    const definition = redefine(before, fields);
    const { name } = definition;
    const { secretHash, ...key } = await chooseKey(tx, core.config, actor, { ...before, name }, change);
    const keepsKey = key.keyId === before.keyId;

    const data = {
      ...key,
      definition: JSON.stringify(definition),
      sealedSecret: sealSecret(core, definition, secret, before),
      nextRunAt: timingOf(definition) === timingOf(before.definition) ? undefined : firstRunOf(definition),
    };
    await tx.trigger.update({ where: { id }, data });
    if (!keepsKey) await giveUpKey(tx, actor, before);

    const opens = isOpenWebhook(definition) && !(keepsKey && before.definition.enabled);
    const dropsSecret = before.sealedSecret && !data.sealedSecret;
    warn([
      ...(opens ? await unboundedWebhooks(tx, key.keyId) : []),
      ...(dropsSecret ? [`${name} loses its signing secret, and takes whatever is posted to its URL.`] : []),
    ]);
    const changes = changesOf(
      { ...before.definition, keyId: before.keyId },
      { ...definition, keyId: key.keyId },
    );
    await audit(tx, actor, "trigger.update", id, { name, agentId, changes, newCredential: !!secret });
    return { id, secretHash };
  });
}

export const rotateTrigger = ({ db, config }: Core, actor: Actor, id: string): Promise<Saved> =>
  db.$transaction(async (tx) => {
    const { definition, agentId } = await lockTrigger(tx, actor, id);
    if (definition.kind !== "webhook") throw new BerthError("conflict", "A schedule has no URL.");
    const { url, tokenHash } = newUrl(config);
    await tx.trigger.update({ where: { id }, data: { tokenHash } });
    await audit(tx, actor, "trigger.rotate", id, { name: definition.name, agentId });
    return { id, url };
  });

export const deleteTrigger = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const trigger = await lockTrigger(tx, actor, id);
    await tx.trigger.delete({ where: { id } });
    await giveUpKey(tx, actor, trigger);
    await audit(tx, actor, "trigger.delete", id, { name: trigger.definition.name, agentId: trigger.agentId });
  });
