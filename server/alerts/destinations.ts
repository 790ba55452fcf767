import { randomBytes } from "node:crypto";
import type { DestinationChange, DestinationInput } from "@/lib/contracts/alerts";
import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { newestFirst, toPage } from "../core/paging";
import { checkAddress } from "../push/webhook";
import { postTest } from "./send";

/** Each may hold one of a replica's slots for deliveries. */
const mostDestinations = 20;

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

const show = <Row extends { sealedUrl: string }>({ secrets }: Core, row: Row) => ({
  ...row,
  url: secrets.open(row.sealedUrl),
});

/** All that viewers and the audit log are told of the URL. */
export const hostOf = (core: Core, row: { sealedUrl: string }) => new URL(show(core, row).url).host;

const requireDestination = async (db: Tx, { workspaceId }: Actor, id: string) =>
  (await db.alertDestination.findUnique({ where: { id, workspaceId } })) ?? noSuch("alert destination");

export async function listDestinations(core: Core, { workspaceId }: Actor, query: PageQuery) {
  const rows = await core.db.alertDestination.findMany(newestFirst(query, { workspaceId }));
  return toPage(
    rows.map((row) => show(core, row)),
    query,
  );
}

export async function createDestination(core: Core, actor: Actor, { url, events }: DestinationInput) {
  const { db, secrets } = core;
  const { workspaceId } = actor;
  await checkAddress(core, url, "url");
  const secret = newSecret();
  return db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM workspaces WHERE id = ${workspaceId}::uuid FOR NO KEY UPDATE`;
    if ((await tx.alertDestination.count({ where: { workspaceId } })) >= mostDestinations)
      throw new BerthError("conflict", `A workspace may have ${mostDestinations} alert destinations.`);
    const row = await tx.alertDestination.create({
      data: { workspaceId, events, sealedUrl: secrets.seal(url), sealedSecret: secrets.seal(secret) },
    });
    await audit(tx, actor, "alert.create", row.id, { name: hostOf(core, row), events });
    return { ...show(core, row), secret };
  });
}

export async function updateDestination(
  core: Core,
  actor: Actor,
  id: string,
  { url, events }: DestinationChange,
) {
  if (url) await checkAddress(core, url, "url");
  return core.db.$transaction(async (tx) => {
    const before = show(core, await requireDestination(tx, actor, id));
    const newUrl = url !== undefined && url !== before.url;
    const data = { events, sealedUrl: url && core.secrets.seal(url) };
    const row = await tx.alertDestination.update({ where: { id }, data });
    // What the old URL has not taken goes to the new one at once, even if Berth had given up.
    if (newUrl) {
      await tx.alertDelivery.updateMany({
        where: { destinationId: id, lease: null, error: { not: null }, alert: { resolvedAt: null } },
        data: { dueAt: new Date(0), failures: 0, failingSince: null },
      });
    }
    const changes = changesOf(before, { events });
    await audit(tx, actor, "alert.update", id, { name: hostOf(core, row), changes, newCredential: newUrl });
    return show(core, row);
  });
}

export const rotateDestination = (core: Core, actor: Actor, id: string) =>
  core.db.$transaction(async (tx) => {
    await requireDestination(tx, actor, id);
    const secret = newSecret();
    const row = await tx.alertDestination.update({
      where: { id },
      data: { sealedSecret: core.secrets.seal(secret) },
    });
    await audit(tx, actor, "alert.rotate", id, { name: hostOf(core, row) });
    return { ...show(core, row), secret };
  });

export const deleteDestination = (core: Core, actor: Actor, id: string) =>
  core.db.$transaction(async (tx) => {
    const row = await requireDestination(tx, actor, id);
    await tx.alertDestination.deleteMany({ where: { id } });
    await audit(tx, actor, "alert.delete", id, { name: hostOf(core, row) });
  });

export async function testDestination(core: Core, actor: Actor, id: string) {
  const { error } = await postTest(core, await requireDestination(core.db, actor, id));
  return error ? ({ ok: false, error } as const) : ({ ok: true } as const);
}
