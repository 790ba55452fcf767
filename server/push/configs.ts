import { v7 as uuid } from "uuid";
import { fromColumn, toColumn } from "../core/columns";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { openSecrets, type Webhook, type WebhookView } from "./webhook";

export interface Registration {
  taskId: string;
  webhook: Webhook;
  dialect: string;
  /** A new config hears of the events after this one. */
  afterSeq: number;
  /** Without an id, it stands for the config that has its URL. Callers repeat theirs in every send of a task. */
  matchUrl?: boolean;
}

function viewOf(
  core: Core,
  row: { name: string | null; url: string; sealedSecrets: string | null },
): WebhookView {
  const { authentication } = openSecrets(core, row.sealedSecrets);
  return {
    id: fromColumn(row.name ?? ""),
    url: row.url,
    ...(authentication && { authentication: { scheme: authentication.scheme } }),
  };
}

const ofTask = (taskId: string) =>
  ({ where: { taskId, name: { not: null } }, orderBy: { id: "asc" } }) as const;

/** Adds a config, or changes the one with its id, which keeps its place in the log. */
export async function saveConfig(core: Core, tx: Tx, registration: Registration): Promise<WebhookView> {
  const { taskId, dialect, afterSeq, matchUrl } = registration;
  const { id, url, token, authentication } = registration.webhook;
  // Registrations for one task take turns, so that the count below holds.
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${taskId}::text, 0))`;
  const existing = await tx.pushConfig.findMany(ofTask(taskId));

  // Before 1.0, a config without an id had the id of its task.
  const givenName = id ? toColumn(id) : dialect === "1.0" ? undefined : taskId;
  const same = existing.find((row) => (givenName ? row.name === givenName : matchUrl && row.url === url));
  const data = { url, dialect, sealedSecrets: core.secrets.seal(JSON.stringify({ token, authentication })) };
  if (same) {
    const row = await tx.pushConfig.update({ where: { id: same.id }, data });
    await tryAgainNow(tx, same.id);
    return viewOf(core, row);
  }

  const limit = core.config.BERTH_MAX_PUSH_CONFIGS;
  if (existing.length >= limit) {
    const message = `A task may have ${limit} push notification configs (BERTH_MAX_PUSH_CONFIGS).`;
    throw new BerthError("invalid", message);
  }
  const fresh = { taskId, name: givenName ?? uuid(), deliveredSeq: afterSeq, dueAt: atOnce };
  return viewOf(core, await tx.pushConfig.create({ data: { ...data, ...fresh } }));
}

/** Due by the database's clock, whatever this machine's says. */
const atOnce = new Date(0);

/** Ends a config's wait, or takes it up again after Berth gave up. One that is being delivered is left alone. */
export const tryAgainNow = (tx: Tx, id: string) =>
  tx.pushConfig.updateMany({
    where: { id, name: { not: null }, lease: null },
    data: { dueAt: atOnce, failures: 0, failingSince: null },
  });

export const listConfigs = async (core: Core, taskId: string) =>
  (await core.db.pushConfig.findMany(ofTask(taskId))).map((row) => viewOf(core, row));

/** Taking the lease away stops a worker before its next request. */
export async function deleteConfig({ db }: Core, taskId: string, id: string): Promise<void> {
  await db.pushConfig.updateMany({
    where: { taskId, name: toColumn(id) },
    data: { name: null, sealedSecrets: null, lease: null, dueAt: null, failingSince: null },
  });
}
