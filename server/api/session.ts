import { parse as parseCookies } from "hono/utils/cookie";
import { decode, type JWT } from "next-auth/jwt";
import type { Account } from "../accounts/actor";
import { accountOfSession, adoptSession } from "../accounts/sessions";
import type { Core } from "../core/core";

export const sessionSecret = ({ secrets }: Core) => secrets.derive("sessions");

export const cookiesOf = (request: Request) => parseCookies(request.headers.get("cookie") ?? "");

export const userAgentOf = (request: Request) => request.headers.get("user-agent")?.slice(0, 300) ?? "";

/** next-auth gives its cookies a prefix when they are for https alone. */
export const authCookie = ({ config }: Core, request: Request, name: "session-token" | "callback-url") =>
  cookiesOf(request)[`${config.publicUrl.startsWith("https:") ? "__Secure-" : ""}next-auth.${name}`];

/** A cookie names its session in `sid`. One that 0.1.0 issued has an `epoch` instead, and goes by its own id. */
interface Claims extends JWT {
  sub: string;
  sid?: string;
  epoch?: number;
  jti: string;
  iat: number;
  exp: number;
}

export async function accountOfCookie(core: Core, request: Request): Promise<Account | null> {
  const token = authCookie(core, request, "session-token");
  const claims = (await decode({ token, secret: sessionSecret(core) }).catch(() => null)) as Claims | null;
  if (!claims) return null;
  const { sub: userId, sid: id = claims.jti, epoch, iat, exp } = claims;
  const account = await accountOfSession(core.db, id);
  if (account || epoch === undefined) return account;

  const times = { createdAt: new Date(iat * 1000), expiresAt: new Date(exp * 1000) };
  await adoptSession(core.db, { id, userId, epoch, ...times }, userAgentOf(request));
  return accountOfSession(core.db, id);
}
