/** The claims on an outbox, and its retries. All times here are the database's. */
import { Prisma, type Db } from "../core/database";

/** A table with the columns `id`, `lease`, `due_at`, `failures` and `failing_since`. */
export type Outbox = "push_configs" | "alert_deliveries";

export interface Lease {
  id: string;
  lease: string;
}

const longestWaitSeconds = 3600;
const giveUpAfterSeconds = 24 * 3600;

export const renewLeases = (db: Db, outbox: Outbox, leases: Lease[], seconds: number) => db.$executeRaw`
  UPDATE ${Prisma.raw(outbox)} SET due_at = now() + make_interval(secs => ${seconds}::float8)
  WHERE id = ANY(${leases.map(({ id }) => id)}::uuid[]) AND lease = ANY(${leases.map(({ lease }) => lease)}::uuid[])`;

/** Lets go after a failure. The wait doubles each time, with a little jitter, and after a day Berth gives up. */
export const backOff = (
  db: Db,
  outbox: Outbox,
  { id, lease }: Lease,
  firstWaitSeconds: number,
) => db.$executeRaw`
  UPDATE ${Prisma.raw(outbox)}
  SET lease = NULL, failures = failures + 1, failing_since = coalesce(failing_since, now()),
      due_at = CASE WHEN coalesce(failing_since, now()) > now() - make_interval(secs => ${giveUpAfterSeconds}::float8)
        THEN now() + make_interval(secs => (1 + random() / 5) *
          least(${firstWaitSeconds}::float8 * 2 ^ least(failures, 40), ${longestWaitSeconds}::float8))
      END
  WHERE id = ${id}::uuid AND lease = ${lease}::uuid`;
