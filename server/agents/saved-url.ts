/** A credential and the admin's trust belong to one address: a provider's, an MCP server's or a remote agent's. */
import { setTimeout as sleep } from "node:timers/promises";
import { isSameAddress } from "@/lib/address";
import type { Actor } from "../accounts/actor";
import type { Core } from "../core/core";
import { BerthError } from "../core/errors";
import type { Secrets } from "../core/secrets";

type Url = string | null | undefined;

interface Access {
  /** The admin gave the URL, so it may be loopback or private. */
  trusted: boolean;
  sealed: string | null;
}

/**
 * `kept` is null when the address is new. An admin who saves something else beside a member's URL does not vouch
 * for it. An undefined `credential` is left as it is.
 */
export function accessAfter(
  secrets: Secrets,
  actor: Actor,
  kept: Access | null,
  credential: string | null | undefined,
): Access {
  const { trusted, sealed } = kept ?? { trusted: actor.isAdmin, sealed: null };
  if (credential === undefined) return { trusted, sealed };
  return { trusted, sealed: credential ? secrets.seal(credential) : null };
}

export const lookupMs = 2000;

/** Gives the warning, if any, for saving a URL in place of another. */
export type Reach = (saved: { url: Url; trusted?: boolean }, before?: Url) => string[];

/**
 * Looks up the hosts that a save names, ahead of its transaction. Nothing is said of one that does not resolve
 * in time, and the admin needs no lookup.
 */
export async function checkReach({ outbound }: Core, actor: Actor, urls: Url[]): Promise<Reach> {
  const barred = new Set<string>();
  const lookups = urls.map(async (url) => {
    if (!url || actor.isAdmin) return;
    await outbound.check(url).catch((error) => error instanceof BerthError && barred.add(url));
  });
  await Promise.race([Promise.all(lookups), sleep(lookupMs, undefined, { ref: false })]);

  return ({ url, trusted }, before) =>
    url && barred.has(url) && !trusted && !isSameAddress(url, before)
      ? [
          `Berth will not connect to ${new URL(url).host}, which is not a public address. Have the instance's admin save this URL, or the operator allow it with BERTH_ALLOW_NETWORKS.`,
        ]
      : [];
}
