import { findVersion } from "../../agents/versions";
import { BerthError } from "../../core/errors";
import { jsonResponse } from "../../callers/http/http";
import { requestedVersion } from "../bindings/http";
import type { Callers } from "../../callers/callers";
import { signedCard, type CardReader } from "./signed-card";

async function findPublic({ db }: Callers, where: { slug: string } | { isRoot: true; slug: { not: null } }) {
  const row = await db.agent.findFirst({ where, select: { id: true, version: true } });
  const agent = row && (await findVersion(db, row.id, row.version));
  return agent && { agent, isPublic: true };
}

/** Whose Card is at /cards/{token}/ or at /agents/{slug}/. */
export async function readerAt(deps: Callers, shelf: string, name: string): Promise<CardReader> {
  if (shelf === "cards") return deps.auth.forCard({ cardToken: name });
  const reader = await findPublic(deps, { slug: name.toLowerCase() });
  if (!reader) throw new BerthError("not-found", "There is no public agent at this URL.");
  return reader;
}

/** At the well-known path a credential gets its own Card, and anyone else the root agent's, if there is one. */
export async function wellKnownReader(deps: Callers, { headers }: Request): Promise<CardReader> {
  const anonymous = !headers.has("authorization") && !headers.has("x-dev-user");
  const root = anonymous && (await findPublic(deps, { isRoot: true, slug: { not: null } }));
  return root || deps.auth.forCard({ headers });
}

const opaque = (tag: string) => tag.trim().replace(/^W\//, "");

export async function serveCard(deps: Callers, request: Request, reader: CardReader): Promise<Response> {
  const older = (requestedVersion(request) ?? "0.3").startsWith("0.");
  const { card, etag } = await signedCard(deps, reader, older ? "with-0.3" : "pure");
  const headers = {
    etag,
    vary: "A2A-Version, Authorization",
    // Always revalidated, so that a saved change or a revocation shows at once.
    "cache-control": `${reader.isPublic ? "public" : "private"}, max-age=0, must-revalidate`,
    "referrer-policy": "no-referrer",
    ...(!reader.isPublic && { "x-robots-tag": "noindex" }),
  };
  const known = request.headers.get("if-none-match")?.split(",").map(opaque) ?? [];
  return known.includes(opaque(etag)) || known.includes("*")
    ? new Response(null, { status: 304, headers })
    : jsonResponse(card, 200, headers);
}
