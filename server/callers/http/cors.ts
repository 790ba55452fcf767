/** Lets the pages of a key's allowed origins call a way in from a browser. */
import { BerthError } from "../../core/errors";
import type { CallerDeps } from "../deps";
import { jsonResponse } from "./http";
import { refusalOf } from "./refusal";

type Handler = (request: Request) => Promise<Response>;

interface CorsOptions {
  /** Refuses every origin that is not allowed. Otherwise a key that lists none may be left to a gateway's own CORS. */
  strict?: boolean;
}

const notAllowed = (origin: string) =>
  new BerthError(
    "forbidden",
    `The origin ${origin} is not among the key's allowed origins (allowedOrigins).`,
  );

const isPreflight = ({ method, headers }: Request) =>
  method === "OPTIONS" && headers.has("access-control-request-method");

/** No cookie is ever let through, and the key is checked on the request itself, so a page may send what it likes. */
const preflightResponse = ({ headers }: Request, origin: string) =>
  new Response(null, {
    status: 204,
    headers: {
      "access-control-allow-origin": origin,
      "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
      "access-control-allow-headers": headers.get("access-control-request-headers") ?? "authorization",
      "access-control-max-age": "600",
      vary: "Origin, Access-Control-Request-Headers",
    },
  });

function share(response: Response, origin: string): Response {
  const { headers } = response;
  headers.set("access-control-expose-headers", [...headers.keys(), "x-request-id"].join(", "));
  headers.set("access-control-allow-origin", origin);
  return response;
}

function varyByOrigin(response: Response): Response {
  response.headers.append("vary", "Origin");
  return response;
}

export function createCors({ auth, config, db, log }: Pick<CallerDeps, "auth" | "config" | "db" | "log">) {
  const ownOrigins = [config.publicUrl, config.a2aUrl].map((url) => new URL(url).origin);
  const isOwn = (request: Request, origin: string) =>
    ownOrigins.includes(origin) || request.headers.get("sec-fetch-site") === "same-origin";

  const isListed = async (origin: string, workspaceId?: string) =>
    !!(await db.key.findFirst({
      where: { allowedOrigins: { has: origin }, revokedAt: null, workspaceId },
      select: { id: true },
    }));

  /** Whether the page may read the answer. Throws if the request is not to be served at all. */
  async function mayRead(request: Request, origin: string, { strict }: CorsOptions): Promise<boolean> {
    const key = await auth.keyOf(request.headers, request.url);
    // With no key there is nothing to protect: the answer is a public Card, or says what is wrong with the credential.
    if (key ? key.allowedOrigins.includes(origin) : await isListed(origin)) return true;
    if (strict ? ownOrigins.includes(origin) : !key || isOwn(request, origin)) return false;
    // Another key's list may have let the preflight through, and this key is not to pay for an answer nobody can read.
    if (strict || key?.allowedOrigins.length || (await isListed(origin, key?.workspaceId)))
      throw notAllowed(origin);
    return false;
  }

  async function serve(handle: Handler, request: Request, origin: string, options: CorsOptions) {
    let shared: boolean;
    try {
      if (isPreflight(request)) {
        // A preflight carries no credential, so any key's list will do for it.
        if (await isListed(origin)) return preflightResponse(request, origin);
        throw notAllowed(origin);
      }
      shared = await mayRead(request, origin, options);
    } catch (thrown) {
      const { error, status, headers } = refusalOf(thrown, log, request.headers.get("x-request-id"));
      return jsonResponse({ error: { code: status, message: error.message } }, status, headers);
    }
    const response = await handle(request);
    return varyByOrigin(shared ? share(response, origin) : response);
  }

  return (handle: Handler, options: CorsOptions = {}): Handler =>
    (request) => {
      const origin = request.headers.get("origin");
      if (origin !== null) return serve(handle, request, origin, options);
      // A cache must not give a page the copy of a Card that a program was sent.
      return request.method === "GET" ? handle(request).then(varyByOrigin) : handle(request);
    };
}
