import { parse as parseCookies } from "hono/utils/cookie";
import { decode } from "next-auth/jwt";
import { findAccount, type Account } from "../accounts/actor";
import type { Core } from "../core/core";

export const sessionSecret = ({ secrets }: Core) => secrets.derive("sessions");

export const cookiesOf = (request: Request) => parseCookies(request.headers.get("cookie") ?? "");

/** next-auth gives its cookies a prefix when they are for https alone. */
export const authCookie = ({ config }: Core, request: Request, name: "session-token" | "callback-url") =>
  cookiesOf(request)[`${config.publicUrl.startsWith("https:") ? "__Secure-" : ""}next-auth.${name}`];

/** A session lasts until its account's epoch is raised. */
export async function accountOfSession(core: Core, request: Request): Promise<Account | null> {
  const token = authCookie(core, request, "session-token");
  const claims = await decode({ token, secret: sessionSecret(core) }).catch(() => null);
  const account = claims?.sub ? await findAccount(core.db, claims.sub) : null;
  return account?.sessionEpoch === claims?.epoch ? account : null;
}
