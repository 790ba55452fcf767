import type { NextApiRequest, NextApiResponse } from "next";
import { signOut } from "../accounts/sessions";
import type { Core } from "../core/core";
import { requireDefault } from "./require-default";
import { accountOfCookie, cookiesOf } from "./session";
import { signInOptions, type Outcome } from "./sign-in-options";

export const authRoot = "/api/auth";

/** As much of a Next.js API response as next-auth uses, filling in a standard one. */
function collectReply() {
  const reply = { status: 200, headers: new Map<string, string | string[]>(), body: undefined as unknown };
  const send = (body?: unknown) => void (reply.body = body);
  const res = {
    status(status: number) {
      reply.status = status;
      return res;
    },
    getHeader: (name: string) => reply.headers.get(name.toLowerCase()),
    setHeader: (name: string, value: string | string[]) => reply.headers.set(name.toLowerCase(), value),
    send,
    json: send,
    end: send,
  };
  function toResponse(): Response {
    const { status, body } = reply;
    const headers = new Headers();
    for (const [name, values] of reply.headers) {
      for (const value of [values].flat()) headers.append(name, value);
    }
    return typeof body === "object"
      ? Response.json(body, { status, headers })
      : new Response(body as string | undefined, { status, headers });
  }
  return { res: res as unknown as NextApiResponse, toResponse };
}

/**
 * Serves /api/auth. It uses next-auth's request-and-response entry point, which unlike the one for route
 * handlers needs nothing of Next.js, so that signing in also works where the dashboard is switched off.
 */
export async function handleSignIn(core: Core, request: Request): Promise<Response> {
  const url = new URL(request.url);
  const req = {
    method: request.method,
    headers: Object.fromEntries(request.headers),
    cookies: cookiesOf(request),
    query: {
      ...Object.fromEntries(url.searchParams),
      nextauth: url.pathname.slice(authRoot.length + 1).split("/"),
    },
    body: Object.fromEntries(new URLSearchParams(await request.text())),
  };
  // This action writes whatever anyone sends it to the log.
  if (req.query.nextauth[0] === "_log") return new Response(null, { status: 204 });

  const { res, toResponse } = collectReply();
  const outcome: Outcome = {};
  const options = signInOptions(core, request, outcome);
  // next-auth takes its own URL from the environment alone.
  process.env.NEXTAUTH_URL = core.config.publicUrl + authRoot;
  const nextAuth = requireDefault<typeof import("next-auth")>("next-auth");
  await nextAuth(req as unknown as NextApiRequest, res, options);
  // Done here, since next-auth would swallow a failure, and clear the cookie of a session that goes on.
  const leaving = outcome.signingOut && (await accountOfCookie(core, request));
  if (leaving) await signOut(core, leaving);
  // The page that a newcomer set out from was an invitation or the set-up link, and is spent now.
  if (outcome.signedUp) res.setHeader("location", `${core.config.publicUrl}/agents`);
  return toResponse();
}
