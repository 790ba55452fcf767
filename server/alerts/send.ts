/** Posts alerts to their destinations, with the signing, the guards and the retries of a task's webhooks. */
import { v7 as uuid } from "uuid";
import type { Core } from "../core/core";
import type { Db } from "../core/database";
import type { Loop } from "../core/loop";
import { backOff, type Lease } from "../push/leases";
import { post } from "../push/post";
import { startSender } from "../push/sender";
import { contentOf, describeAlert } from "./wording";

interface Destination {
  sealedUrl: string;
  sealedSecret: string;
}

interface Sendable {
  id: string;
  type: string;
  createdAt: Date;
  data: object;
  text: string;
  path: string;
}

/** Slack reads these three as markup, so that a name could otherwise call a whole channel. */
const asChatText = (text: string) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function postAlert(core: Core, destination: Destination, alert: Sendable, signal?: AbortSignal) {
  const { secrets, config } = core;
  const { id, type, createdAt: timestamp, data } = alert;
  const text = `${asChatText(alert.text)} ${config.publicUrl}${alert.path}`;
  return post(core, {
    url: secrets.open(destination.sealedUrl),
    id,
    secrets: [secrets.open(destination.sealedSecret)],
    payload: { contentType: "application/json", body: JSON.stringify({ type, timestamp, data, text }) },
    signal,
  });
}

export const postTest = (core: Core, destination: Destination) =>
  postAlert(core, destination, {
    id: uuid(),
    type: "alert.test",
    createdAt: new Date(),
    data: {},
    text: "This is a test. Berth's alerts will arrive here.",
    path: "/alerts",
  });

/** One at a time for each destination, so that a dead one holds up only itself. Workspaces take turns. */
const claimDeliveries = (db: Db, free: number, leaseSeconds: number) => db.$queryRaw<
  Lease[]
>`-- prepare: claim-alert-deliveries
  WITH next AS (
    SELECT DISTINCT ON (destination_id) id, destination_id, due_at > now() AS busy FROM alert_deliveries
    WHERE due_at IS NOT NULL AND (lease IS NOT NULL OR due_at <= now())
    ORDER BY destination_id, busy DESC, failures, alert_id
  ), queue AS (
    SELECT n.id FROM next n JOIN alert_destinations d ON d.id = n.destination_id WHERE NOT busy
    ORDER BY row_number() OVER (PARTITION BY d.workspace_id) LIMIT ${free}::int
  )
  UPDATE alert_deliveries SET lease = ${uuid()}::uuid, due_at = now() + make_interval(secs => ${leaseSeconds}::float8)
  WHERE id IN (SELECT id FROM alert_deliveries WHERE id IN (TABLE queue) AND due_at <= now() FOR NO KEY UPDATE SKIP LOCKED)
  RETURNING id, lease`;

async function deliver(core: Core, claim: Lease, signal: AbortSignal): Promise<void> {
  const { db, config } = core;
  const delivery = await db.alertDelivery.findFirst({
    where: claim,
    include: { alert: true, destination: true },
  });
  if (!delivery) return;
  const content = contentOf(delivery.alert);
  const alert = { ...delivery.alert, ...content, ...describeAlert(content) };
  const { error } = await postAlert(core, delivery.destination, alert, signal);
  await db.alertDelivery.updateMany({
    where: claim,
    data: error ? { error } : { error: null, lease: null, dueAt: null },
  });
  if (error) await backOff(db, "alert_deliveries", claim, config.BERTH_PUSH_RETRY_SECONDS);
}

export const startSending = (core: Core): Loop =>
  startSender(core, {
    name: "alert-deliveries",
    outbox: "alert_deliveries",
    slots: 256,
    everyMs: 1000,
    claim: (free, leaseSeconds) => claimDeliveries(core.db, free, leaseSeconds),
    deliver: (claim, signal) => deliver(core, claim, signal),
  });
