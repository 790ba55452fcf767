import { actsAsMember } from "../../accounts/credentials";
import type { Core } from "../../core/core";
import type { Db } from "../../core/database";
import { BerthError } from "../../core/errors";
import { hashToken } from "../../core/secrets";
import { isAhead, isLive } from "../../signing/key-validity";
import type { Signing } from "../../signing/signing";
import { identityHeader } from "../../signing/tokens";
import { attribute } from "./attribution";
import {
  honours,
  notAccepted,
  secretIdOf,
  unauthenticated,
  type Caller,
  type Grant,
  type HeaderReader,
} from "./caller";
import { claimBySecret, claimOf, type Checks, type Claim } from "./credentials";
import { verifyIdentity } from "./identity";
import { createOutsideVerifier } from "./issuers";
import { createKeyCache, loadKey, type FindKey, type Key } from "./keys";
import { createLastUse } from "./last-use";
import { createTokenEndpoint } from "./oauth";
import { createRateLimit } from "./rate-limit";
import { watchRevocations } from "./revocations";

export type { Caller, HeaderReader };

/** Turns credentials into a Caller, once, at the edge. */
export interface Authenticator {
  /** Counts as one of the key's requests. Throws `unauthenticated` or `rate-limited`. */
  authenticate(headers: HeaderReader): Promise<Caller>;
  /** The same for a key that is known already, as on an open socket, with the key and the agent as they are now. */
  renew(caller: Pick<Caller, "keyId" | "grant" | "identity">): Promise<Caller>;
  /** Good for reading the Card and nothing else. Never from the cache. A bad Card token is `not-found`. */
  forCard(by: { cardToken: string } | { headers: HeaderReader }): Promise<Caller>;
  /** Throws `unauthenticated`. It does not count as a request: `renew` does that. */
  forChatLink(token: string): Promise<Caller>;
  /** Calls `onEnd` within a second of the caller losing its access, on any replica. Returns the way to stop. */
  watch(caller: Caller, onEnd: (error: BerthError) => void): () => void;
  /** Serves the OAuth 2.0 token endpoint. */
  issueToken(request: Request): Promise<Response>;
  /** The key that a request is about, even if it will be refused. Never throws. */
  keyOf(headers: HeaderReader, url: string): Promise<Key | null>;
  /** The key whose wire inspector wants this request, even if it will be refused. Never throws. */
  inspectedKeyId(headers: HeaderReader, url?: string): Promise<string | undefined>;
  /** Call it once a change to a key or an agent is committed, and the next request here sees it. */
  forget(): void;
  close(): Promise<void>;
}

const callerOf = (key: Key, grant: Grant, identity?: Caller["identity"]): Caller => ({
  keyId: key.id,
  workspaceId: key.workspaceId,
  agent: key.agent,
  skillIds: key.skillIds,
  identity,
  inspected: isAhead(key.inspectUntil),
  grant,
});

async function proven(db: Db, { key, prove }: Claim): Promise<{ key: Key; grant: Grant }> {
  if (!key || !isLive(key)) throw notAccepted();
  const grant = await prove();
  if (!honours(key, grant)) throw notAccepted();
  if (grant.sponsorId && !(await actsAsMember(db, key.workspaceId, grant.sponsorId))) throw notAccepted();
  return { key, grant };
}

export function createAuthenticator(deps: Core & { signing: Signing }): Authenticator {
  const { config, db, log, signing } = deps;
  const load: FindKey = (lookup) => loadKey(db, lookup);
  const cache = createKeyCache(load);
  const checks: Checks = {
    config,
    db,
    signing,
    findKey: cache.find,
    verifyOutside: createOutsideVerifier(deps),
  };
  const revocations = watchRevocations(deps);
  const lastUse = createLastUse(deps);
  const countCall = createRateLimit();
  // Apart, so that whoever has only a Card URL cannot use up the key's calls.
  const countCardRead = createRateLimit();

  async function admit(claim: Claim) {
    const admitted = await proven(db, claim);
    countCall(admitted.key);
    lastUse.note(admitted.key.id);
    return admitted;
  }

  async function cardHolder(cardToken: string) {
    const key = await load({ by: "card", value: hashToken(cardToken) });
    if (!key || !isLive(key)) throw new BerthError("not-found", "There is no such Card.");
    return { key, grant: {} };
  }

  const keyOf = (headers: HeaderReader, url: string) => attribute(checks, headers, url).catch(() => null);

  const tokenEndpoint = createTokenEndpoint(log, async (client) => {
    const claim = await claimBySecret(checks, client.secret);
    if (claim.key?.id !== client.id) throw notAccepted();
    const { key, grant } = await admit(claim);
    return signing.issueAccessToken({ keyId: key.id, secretId: grant.secretId });
  });

  if (config.BERTH_DEV_USER_HEADER)
    log.warn(
      "AUTHENTICATION IS OFF: with BERTH_DEV_USER_HEADER, anyone can act as any key by sending X-Dev-User",
    );

  return {
    async authenticate(headers) {
      const { key, grant } = await admit(await claimOf(checks, headers));
      const identityToken = headers.get(identityHeader.toLowerCase());
      if (!identityToken) return callerOf(key, grant);
      const { identity, expiresAt } = await verifyIdentity(checks, key, identityToken);
      return callerOf(
        key,
        { ...grant, expiresAt: Math.min(expiresAt, grant.expiresAt ?? Infinity) },
        identity,
      );
    },
    async renew({ keyId, grant, identity }) {
      if (Date.now() >= (grant.expiresAt ?? Infinity))
        throw unauthenticated("The token has expired. Connect again with a new one.");
      const { key } = await admit({ key: await cache.find({ by: "id", value: keyId }), prove: () => grant });
      return callerOf(key, grant, identity);
    },
    async forCard(by) {
      const { key, grant } =
        "cardToken" in by
          ? await cardHolder(by.cardToken)
          : await proven(db, await claimOf({ ...checks, findKey: load }, by.headers));
      countCardRead(key);
      return callerOf(key, grant);
    },
    async forChatLink(token) {
      const hash = hashToken(token);
      const found = await cache.find({ by: "chat", value: hash });
      const { key, grant } = await proven(db, {
        key: found,
        prove: () => ({ chatLinkId: secretIdOf(hash) }),
      });
      return callerOf(key, grant);
    },
    watch: revocations.watch,
    issueToken: async (request) => tokenEndpoint.fetch(request),
    keyOf,
    async inspectedKeyId(headers, url = "") {
      const key = await keyOf(headers, url);
      return key && isAhead(key.inspectUntil) ? key.id : undefined;
    },
    forget() {
      cache.clear();
      revocations.wake();
    },
    async close() {
      await Promise.all([revocations.stop(), lastUse.written()]);
    },
  };
}
