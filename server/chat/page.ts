/** The page's HTML, and the script and styles that `npm run build` bundles from app/_chat. */
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { html } from "hono/html";
import type { ChatAgent } from "@/lib/chat";
import type { Caller } from "../callers/auth/authenticator";
import type { Callers } from "../callers/callers";
import type { Config } from "../core/config";
import { packageRoot } from "../core/package-root";

/** On every reply. There is no `frame-ancestors`, since any site may embed the page. */
export const chatHeaders = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src blob: data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; "),
  // The link's token is in the page's URL.
  "referrer-policy": "no-referrer",
  "x-robots-tag": "noindex",
  "x-content-type-options": "nosniff",
  "permissions-policy": "camera=(), geolocation=(), microphone=()",
};

/** Room for a message's id and its files' names. */
const envelopeBytes = 16 * 1024;

export function agentOf({ runtimes, config }: Callers, { agent, skillIds }: Caller): ChatAgent {
  const { spec, agentId } = agent;
  const skills = runtimes
    .profile(spec, agentId)
    .skills.filter(({ id }) => skillIds.length === 0 || skillIds.includes(id));
  return {
    name: spec.name,
    description: spec.description,
    examples: [...new Set(skills.flatMap(({ examples }) => examples))]
      .filter((text) => text.trim())
      .slice(0, 4),
    // Base64 takes four bytes for three.
    maxBytes: Math.max(0, Math.floor((config.BERTH_MAX_REQUEST_BYTES - envelopeBytes) * 0.75)),
  };
}

/** A gateway may show the page under any path, so its assets are found relative to it. */
function folderOf(request: Request): string {
  const { pathname } = new URL(request.url);
  return `./${pathname.slice(pathname.lastIndexOf("/") + 1)}/`.replace("//", "/");
}

async function htmlResponse(
  request: Request,
  title: string,
  body: ReturnType<typeof html>,
  status: number,
  headers = {},
) {
  const theme = new URL(request.url).searchParams.get("theme")?.toLowerCase() ?? "";
  const page = await html`<!doctype html>
    <html lang="en" data-theme="${theme}">
      <head>
        <meta charset="utf-8" />
        <meta
          name="viewport"
          content="width=device-width, initial-scale=1, interactive-widget=resizes-content"
        />
        <title>${title}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="${folderOf(request)}assets/chat.css" />
      </head>
      <body>
        ${body}
      </body>
    </html>`;
  return new Response(page.toString(), {
    status,
    headers: { "content-type": "text/html; charset=utf-8", "cache-control": "no-store", ...headers },
  });
}

export function chatPage(request: Request, agent: ChatAgent) {
  const body = html`<div id="chat" data-agent="${JSON.stringify(agent)}"></div>
    <noscript>This chat needs JavaScript.</noscript>
    <script type="module" src="${folderOf(request)}assets/chat.js"></script>`;
  return htmlResponse(request, agent.name, body, 200);
}

export function errorPage(
  request: Request,
  message: string,
  status: number,
  headers: Record<string, string>,
) {
  const title = "Chat unavailable";
  const body = html`<main class="welcome alone">
    <h1>${title}</h1>
    <p>${message}</p>
  </main>`;
  return htmlResponse(request, title, body, status, headers);
}

const assetTypes = { "chat.js": "text/javascript", "chat.css": "text/css" };

export type AssetName = keyof typeof assetTypes;

async function readAsset(name: AssetName) {
  const plain = await readFile(join(packageRoot, "dist/chat", name));
  return { plain, gzipped: await promisify(gzip)(plain), etag: `W/"${hash("sha256", plain, "base64url")}"` };
}

export function createAssets({ dev, BERTH_DIRECT_ROUTES: direct }: Config) {
  const kept = new Map<AssetName, Awaited<ReturnType<typeof readAsset>>>();

  return async (request: Request, name: AssetName): Promise<Response> => {
    const asset = kept.get(name) ?? (await readAsset(name));
    // Under `npm run dev` the bundle is rebuilt as its source is edited.
    if (!dev) kept.set(name, asset);
    const headers = { etag: asset.etag, "cache-control": "no-cache", vary: "Accept-Encoding" };
    if (request.headers.get("if-none-match") === asset.etag)
      return new Response(null, { status: 304, headers });
    // Next.js drops a route's Content-Encoding, and compresses by itself.
    const takesGzip = direct && /\bgzip\b/.test(request.headers.get("accept-encoding") ?? "");
    return new Response(takesGzip ? asset.gzipped : asset.plain, {
      headers: {
        ...headers,
        "content-type": `${assetTypes[name]}; charset=utf-8`,
        ...(takesGzip && { "content-encoding": "gzip" }),
      },
    });
  };
}
