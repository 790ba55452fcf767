const forCallers = ["a2a", "chat", "connect", "hooks", "mcp", "models", "openai"] as const;
const apiAreas = [...forCallers, "v1", "auth", "health", "ready", "metrics"] as const;

/** The part of Berth that a path belongs to. `pages` is all the rest, which only Next.js can serve. */
export type Area = (typeof apiAreas)[number] | "pages";

const areas = new RegExp(`^/api/(${apiAreas.join("|")})(?:[/?]|$)`);
const rootCard = /^\/(?:\.well-known\/agent-card\.json|agent\.gc)\/?(?=\?|$)/;

export const areaOf = (target: string) => (areas.exec(target)?.[1] ?? "pages") as Area;

/** The rewrites of next.config.ts. */
export const rewrite = (target: string) =>
  target.startsWith("/share/api/")
    ? target.slice("/share".length)
    : target.replace(rootCard, "/api/a2a/.well-known/agent-card.json");

/** Clients that join a Card URL and a path make double slashes, which Next.js would answer with a redirect. */
export const withSingleSlashes = (target: string) =>
  target.includes("//") ? target.replace(/^\/[^?]*/, (path) => path.replace(/\/+/g, "/")) : target;

/** The path and query of an absolute URL, without the cost of parsing it. */
export const targetOf = (url: string) => url.slice(url.indexOf("/", "https://".length));
