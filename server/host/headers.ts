import { randomBytes, randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { addressHeader, clientAddress } from "../callers/http/client-address";
import type { Config } from "../core/config";

/** Node keeps a request's headers twice, and its readers use both. */
function setRequestHeader(request: IncomingMessage, name: string, value: string): void {
  if (name in request.headers) {
    request.rawHeaders = request.rawHeaders.filter((_, i, raw) => raw[i - (i % 2)]?.toLowerCase() !== name);
  }
  request.headers[name] = value;
  request.rawHeaders.push(name, value);
}

/** Keeps a gateway's id for the request if it is a plain one, so that both logs can be searched by it. */
export function identify(request: IncomingMessage): string {
  const given = request.headers["x-request-id"];
  if (typeof given === "string" && /^[\w.:-]{1,100}$/.test(given)) return given;
  const id = randomUUID();
  setRequestHeader(request, "x-request-id", id);
  return id;
}

/** A handler sees no socket, so it is told in a header, which replaces any that was sent. */
export function noteAddress(request: IncomingMessage, config: Config): void {
  const forwardedFor = request.headers["x-forwarded-for"]?.toString();
  const address = clientAddress(request.socket.remoteAddress, forwardedFor, config.BERTH_TRUSTED_PROXIES);
  setRequestHeader(request, addressHeader, address);
}

function pagePolicy(nonce: string, { dev }: Config): string {
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${nonce}' 'strict-dynamic'${dev ? " 'unsafe-eval'" : ""}`,
    // Menus and charts are placed with style attributes, which no nonce can cover.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** For all that a browser reads. Nothing but a page may load or run anything. */
export function secure(request: IncomingMessage, response: ServerResponse, isPage: boolean, config: Config) {
  const policy = isPage
    ? pagePolicy(randomBytes(16).toString("base64"), config)
    : "default-src 'none'; frame-ancestors 'none'";
  // Next.js finds the nonce for its own scripts here.
  if (isPage) setRequestHeader(request, "content-security-policy", policy);

  response.setHeader("content-security-policy", policy);
  response.setHeader("x-content-type-options", "nosniff");
  response.setHeader("x-frame-options", "DENY");
  // An invitation's token is in its page's URL.
  response.setHeader("referrer-policy", "same-origin");
  response.setHeader("cross-origin-opener-policy", "same-origin");
  response.setHeader("permissions-policy", "camera=(), geolocation=(), microphone=()");
  if (config.publicUrl.startsWith("https:"))
    response.setHeader("strict-transport-security", "max-age=31536000");
}
