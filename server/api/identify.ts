import { z } from "zod";
import { id } from "@/lib/contracts/fields";
import { hasRole, type Route } from "@/lib/contracts/route";
import { actIn, noSuch, requireWholeAccount, type Account, type Actor } from "../accounts/actor";
import { accountOfToken } from "../accounts/api-tokens";
import type { Core } from "../core/core";
import { BerthError } from "../core/errors";
import { tokenPrefixes } from "../core/secrets";
import { accountOfCookie } from "./session";

/** Browsers say `same-origin` to loopback too, which lets a local Berth be opened as localhost or as 127.0.0.1. */
function checkOrigin({ config }: Core, { method, headers }: Request): void {
  if (method === "GET" || method === "HEAD" || headers.get("sec-fetch-site") === "same-origin") return;
  const { origin } = new URL(config.publicUrl);
  if (headers.get("origin") === origin) return;
  throw new BerthError(
    "forbidden",
    `A change made from a browser must come from ${origin} (BERTH_PUBLIC_URL). Scripts use an API token.`,
  );
}

async function accountOfBearer(core: Core, token: string): Promise<Account> {
  const account = await accountOfToken(core, token);
  if (account) return account;
  throw new BerthError(
    "unauthenticated",
    token.startsWith(tokenPrefixes.key)
      ? "That is an agent's key, which works under /api/a2a. This API takes an API token."
      : "The API token is unknown or revoked.",
  );
}

/** Other schemes than Bearer are left alone: a proxy in front may have its own Basic authentication. */
export async function identify(core: Core, request: Request): Promise<Account> {
  const token = /^bearer\s+(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (token) return accountOfBearer(core, token);

  const account = await accountOfCookie(core, request);
  if (!account)
    throw new BerthError("unauthenticated", "Sign in, or send an API token as Authorization: Bearer.");
  checkOrigin(core, request);
  return account;
}

export function wantedWorkspaceId(request: Request): string | undefined {
  const given = new URL(request.url).searchParams.get("workspaceId") || undefined;
  return given && (z.safeParse(id, given).data ?? noSuch("workspace"));
}

/** Lets a request through to a route, and says who it is from. */
export async function authorize(
  core: Core,
  request: Request,
  { access, method }: Route,
): Promise<{ account?: Account; workspaceId?: string; actor?: Actor }> {
  if (access === "anyone") {
    // Another site's page could otherwise take the first account of a Berth on its reader's own machine.
    if (request.headers.has("origin")) checkOrigin(core, request);
    return {};
  }
  const account = await identify(core, request);
  const workspaceId = wantedWorkspaceId(request);
  if (access === "account") {
    if (method !== "GET") requireWholeAccount(account);
    return { account, workspaceId };
  }

  const actor = actIn(account, workspaceId);
  if (access === "admin" ? actor.isAdmin : hasRole(actor.role, access)) return { actor };
  throw new BerthError(
    "forbidden",
    access === "admin"
      ? "Only the instance's admin may do this."
      : `This takes the role ${access}, and ${actor.tokenRole ? "this token's" : "yours in this workspace"} is ${actor.role}.`,
  );
}
