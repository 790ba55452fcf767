import { Webhook as StandardWebhook } from "standardwebhooks";
import { toColumn } from "../core/columns";
import type { Core } from "../core/core";
import { describeError } from "../core/errors";
import { liveSecretHashes, type KeyValidity } from "../signing/key-validity";
import type { Signing } from "../signing/signing";
import { taskHeads } from "../tasks/reports/activity";
import { openSecrets } from "./webhook";

export interface Payload {
  contentType: string;
  body: string;
}

const timeoutMs = 15_000;

/** A config, with the validity of its key. */
export interface Target extends KeyValidity {
  id: string;
  taskId: string;
  workspaceId: string;
  url: string;
  sealedSecrets: string | null;
  dialect: string;
  deliveredSeq: number;
  lease: string | null;
}

/** Undefined once the config is deleted. It is read before each request, hence the single statement. */
export async function findTarget({ db }: Pick<Core, "db">, id: string): Promise<Target | undefined> {
  const [target] = await db.$queryRaw<Target[]>`-- prepare: find-push-target
    SELECT c.id, c.task_id AS "taskId", t.workspace_id AS "workspaceId", c.url, c.sealed_secrets AS "sealedSecrets",
      c.dialect, c.delivered_seq AS "deliveredSeq", c.lease,
      k.secret_hash AS "secretHash", k.previous_secret_hash AS "previousSecretHash",
      k.previous_secret_expires_at AS "previousSecretExpiresAt", k.expires_at AS "expiresAt", k.revoked_at AS "revokedAt"
    FROM push_configs c JOIN ${taskHeads} t ON t.id = c.task_id JOIN keys k ON k.id = t.key_id
    WHERE c.id = ${id}::uuid AND c.name IS NOT NULL`;
  return target;
}

interface Result {
  httpStatus?: number;
  error?: string;
  durationMs: number;
}

export const recordAttempt = ({ db }: Pick<Core, "db">, target: Target, seq: number, result: Result) =>
  db.pushAttempt.createMany({
    data: { workspaceId: target.workspaceId, configId: target.id, seq, ...result },
  });

function headersFor(deps: Core & { signing: Signing }, target: Target, seq: number, payload: Payload) {
  const { token, authentication } = openSecrets(deps, target.sealedSecrets);
  // The same on every attempt, so that a receiver can drop repeats.
  const id = `${target.id}_${seq}`;
  const now = new Date();
  const signatures = liveSecretHashes(target).map((hash) =>
    new StandardWebhook(deps.signing.webhookSecret(hash)).sign(id, now, payload.body),
  );
  return {
    "content-type": payload.contentType,
    "user-agent": "Berth",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": signatures.join(" "),
    ...(token && { "x-a2a-notification-token": token }),
    ...(authentication?.credentials && {
      authorization: `${authentication.scheme} ${authentication.credentials}`,
    }),
  };
}

/** Sends one event once, records what came of it, and says whether the endpoint took it. */
export async function attempt(
  deps: Core & { signing: Signing },
  target: Target,
  { seq, payload, signal }: { seq: number; payload: Payload; signal?: AbortSignal },
): Promise<boolean> {
  const request = {
    method: "POST",
    headers: headersFor(deps, target, seq, payload),
    body: payload.body,
    signal,
  };
  const started = performance.now();
  const outcome = await deps.outbound
    .fetcher({ timeoutMs, maxBytes: 65_536 })(target.url, request)
    .then(
      ({ ok, status, body }) => {
        // Only the status counts. The rest is read and dropped, so that the connection can be used again.
        body?.pipeTo(new WritableStream()).catch(() => {});
        const note = status < 400 ? ", and redirects are not followed" : "";
        return { httpStatus: status, error: ok ? undefined : `The endpoint answered ${status}${note}.` };
      },
      (error: Error) => ({
        error:
          error.name === "TimeoutError"
            ? `The endpoint did not answer within ${timeoutMs / 1000} seconds.`
            : toColumn(describeError(error)),
      }),
    );
  await recordAttempt(deps, target, seq, { ...outcome, durationMs: Math.round(performance.now() - started) });
  return outcome.error === undefined;
}
