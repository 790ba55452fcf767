import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { hashToken } from "../core/secrets";

const maxFailures = 10;
const windowMinutes = 15;

/** An attempt is a failure until it is forgiven, so that guesses made in parallel all count. */
export async function countAttempt(db: Tx, email: string): Promise<void> {
  await db.$executeRaw`DELETE FROM sign_in_throttles WHERE resets_at < now()`;
  const [row] = await db.$queryRaw<{ failures: number; seconds: number }[]>`
    INSERT INTO sign_in_throttles (subject_hash, failures, resets_at)
    VALUES (${hashToken(email)}, 1, now() + make_interval(mins => ${windowMinutes}::int))
    ON CONFLICT (subject_hash) DO UPDATE SET failures = sign_in_throttles.failures + 1
    RETURNING failures, ceil(extract(epoch FROM resets_at - now()))::int AS seconds`;
  if (!row || row.failures <= maxFailures) return;
  throw new BerthError(
    "rate-limited",
    `More than ${maxFailures} failed sign-ins for this address. Try again in ${Math.ceil(row.seconds / 60)} min.`,
    { retryAfterSeconds: row.seconds },
  );
}

export const forgiveAttempts = (db: Tx, email: string) =>
  db.signInThrottle.deleteMany({ where: { subjectHash: hashToken(email) } });
