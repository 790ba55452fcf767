import { setTimeout as sleep } from "node:timers/promises";
import { createCors } from "../callers/http/cors";
import { hashToken } from "../core/secrets";
import { areaOf, targetOf, type Area } from "./paths";
import type { Handler } from "./published";
import type { Services } from "./services";
import type { Traffic } from "./traffic";

const say = (status: number, word: string, headers?: Record<string, string>) =>
  Response.json({ status: word }, { status, headers: { "cache-control": "no-store", ...headers } });

const notFound = () => say(404, "not-found");
const notReady = (word: string) => say(503, word, { "retry-after": "2" });

async function ready({ db, hasRoom }: Services, traffic: Traffic): Promise<Response> {
  if (traffic.draining) return notReady("draining");
  if (!hasRoom()) return notReady("disk-full");
  // It changes nothing, but a read-only database refuses it.
  const answered = db.$executeRaw`DELETE FROM instance_values WHERE false`.then(
    () => true,
    () => false,
  );
  // A database that has gone silent is away too, and a probe cannot wait for the query's own time-out.
  const isUp = await Promise.race([answered, sleep(5000, false, { ref: false })]);
  return isUp ? say(200, "ready") : notReady("database-away");
}

async function scrape({ config, metrics }: Services, request: Request): Promise<Response> {
  if (!metrics || !config.BERTH_METRICS_TOKEN) return notFound();
  const [, token = ""] = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "") ?? [];
  // Comparing hashes gives nothing of the token away by the time that it takes.
  if (hashToken(token) === hashToken(config.BERTH_METRICS_TOKEN)) return metrics.scrape();
  return say(401, "unauthenticated", { "www-authenticate": "Bearer" });
}

/** The one handler of /api, whether a request comes straight from the socket or through a route file. */
export function createRoutes(services: Services, traffic: Traffic): Handler {
  const onWeb = (handler: Handler) => (services.config.BERTH_ROLE === "worker" ? notFound : handler);
  const api = onWeb((request) => services.api.handle(request));
  const cors = createCors(services);
  const handlers: Record<Area, Handler> = {
    a2a: onWeb(cors((request) => services.a2a.handle(request))),
    chat: onWeb(services.chat),
    connect: onWeb(services.connect.handle),
    hooks: onWeb((request) => services.triggers.handle(request)),
    mcp: onWeb(cors(services.mcp, { strict: true })),
    models: onWeb(services.meteredModels),
    openai: onWeb(cors(services.openAi)),
    v1: api,
    auth: api,
    health: () => say(200, "alive"),
    ready: () => ready(services, traffic),
    metrics: (request) => scrape(services, request),
    pages: notFound,
  };

  return async (request) => {
    const response = await handlers[areaOf(targetOf(request.url))](request);
    // Only a fault names its request. Other answers stay the same bytes each time, so that they tell nothing.
    if (response.status >= 500)
      response.headers.set("x-request-id", request.headers.get("x-request-id") ?? "");
    return response;
  };
}
