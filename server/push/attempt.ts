import type { Core } from "../core/core";
import { liveSecretHashes, type KeyValidity } from "../signing/key-validity";
import type { Signing } from "../signing/signing";
import { taskHeads } from "../tasks/reports/activity";
import { post, type Payload, type Result } from "./post";
import { openSecrets } from "./webhook";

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

export const recordAttempt = ({ db }: Pick<Core, "db">, target: Target, seq: number, result: Result) =>
  db.pushAttempt.createMany({
    data: { workspaceId: target.workspaceId, configId: target.id, seq, ...result },
  });

/** Sends one event once, records what came of it, and says whether the endpoint took it. */
export async function attempt(
  deps: Core & { signing: Signing },
  target: Target,
  { seq, payload, signal }: { seq: number; payload: Payload; signal?: AbortSignal },
): Promise<boolean> {
  const { token, authentication } = openSecrets(deps, target.sealedSecrets);
  const result = await post(deps, {
    url: target.url,
    id: `${target.id}_${seq}`,
    secrets: liveSecretHashes(target).map((hash) => deps.signing.webhookSecret(hash)),
    payload,
    headers: {
      ...(token && { "x-a2a-notification-token": token }),
      ...(authentication?.credentials && {
        authorization: `${authentication.scheme} ${authentication.credentials}`,
      }),
    },
    signal,
  });
  await recordAttempt(deps, target, seq, result);
  return result.error === undefined;
}
