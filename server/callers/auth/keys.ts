import { LRUCache } from "lru-cache";
import { findVersion, numberFor } from "../../agents/versions";
import type { Db, Prisma } from "../../core/database";
import { validityColumns } from "../../signing/key-validity";

/** With the time that a query takes, a change made on another replica shows here within a second. */
const freshForMs = 750;

/** A secret or a token is looked up by its hash. */
export type Lookup =
  { by: "id" | "secret" | "card" | "chat"; value: string } | { by: "audience"; value: string[] };

function whereOf({ by, value }: Lookup): Prisma.KeyWhereInput {
  switch (by) {
    case "id":
      return { id: value };
    case "secret":
      return { OR: [{ secretHash: value }, { previousSecretHash: value }] };
    case "card":
      return { cardTokenHash: value };
    case "chat":
      return { chatTokenHash: value };
    case "audience":
      return { trustedIssuer: { audience: { in: value } } };
  }
}

/** Finds revoked and expired keys too. */
export async function loadKey(db: Db, lookup: Lookup) {
  const key = await db.key.findFirst({
    where: whereOf(lookup),
    select: {
      ...validityColumns,
      id: true,
      workspaceId: true,
      requestsPerMinute: true,
      skillIds: true,
      usesDraft: true,
      allowedOrigins: true,
      chatTokenHash: true,
      inspectUntil: true,
      trustedIssuer: true,
      agent: { select: { id: true, version: true, draftRevision: true } },
    },
  });
  // The agent may be deleted between Prisma's queries for the key and for its relations.
  const agent = key?.agent && (await findVersion(db, key.agent.id, numberFor(key, key.agent)));
  return key && agent ? { ...key, agent } : null;
}

export type Key = NonNullable<Awaited<ReturnType<typeof loadKey>>>;
export type FindKey = (lookup: Lookup) => Promise<Key | null>;

/**
 * Holds each query's promise from the moment that it starts, never its result. So requests share one query, an
 * entry's age includes the time that its query took, and a query that is under way cannot undo a `clear()`.
 */
export function createKeyCache(load: FindKey): { find: FindKey; clear(): void } {
  const cache = new LRUCache<string, Promise<Key | null>>({ max: 10_000, ttl: freshForMs, ttlResolution: 0 });
  return {
    find(lookup) {
      const name = JSON.stringify(lookup);
      const cached = cache.get(name);
      if (cached) return cached;

      const loading = load(lookup);
      cache.set(name, loading);
      // Guesses must not push real keys out, and a failure must not be repeated from memory.
      const drop = () => cache.delete(name);
      loading.then((key) => key ?? drop(), drop);
      return loading;
    },
    clear: () => cache.clear(),
  };
}
