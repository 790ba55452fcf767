import { z } from "zod";
import { withDeadline } from "../../core/deadline";
import type { Connection, Exchange } from "./connection";
import { fields, listOf, maybe, maybeText } from "./loose";
import { isProblem, RemoteError } from "./remote-error";

const texts = listOf(z.string());

const remoteInterface = fields({
  url: z.string(),
  protocolBinding: maybeText,
  transport: maybeText,
  protocolVersion: maybeText,
  tenant: maybeText,
});

const remoteSkill = z.union([
  z.string().transform((name) => ({ id: name, name, description: undefined, tags: [], examples: [] })),
  fields({ id: maybeText, name: maybeText, description: maybeText, tags: texts, examples: texts }),
]);

/** The fields of every generation of Card, and those that tutorials invented. */
const remoteCard = fields({
  name: z.string().min(1),
  description: maybeText,
  supportedInterfaces: listOf(remoteInterface),
  additionalInterfaces: listOf(remoteInterface),
  url: maybeText,
  endpoint: maybeText,
  preferredTransport: maybeText,
  protocolVersion: maybeText,
  capabilities: maybe(z.object({ streaming: maybe(z.boolean()) })),
  defaultInputModes: texts,
  defaultOutputModes: texts,
  skills: listOf(remoteSkill),
  securitySchemes: maybe(z.record(z.string(), z.unknown())),
  security: listOf(z.unknown()),
  securityRequirements: listOf(z.unknown()),
});

export type RemoteCard = z.infer<typeof remoteCard>;

export interface FoundCard {
  card: RemoteCard;
  cardUrl: string;
  /** Where the agent is taken to live if its Card does not say. */
  baseUrl: string;
}

const cardPaths = ["/.well-known/agent-card.json", "/.well-known/agent.json", "/agent.gc", "/card.json"];
const lookupMs = 8000;
const searchMs = 20_000;

/** Many servers greet a visitor to their base URL with some JSON that has a name. */
const saysMoreThanItsName = (card: RemoteCard) =>
  Boolean(card.capabilities ?? card.url ?? card.skills[0] ?? card.supportedInterfaces[0]);

function withPath(url: string, path: string): string {
  const changed = new URL(url);
  changed.pathname = path;
  return changed.href;
}

/** The given URL, the usual places under its path, the same places at its root, and the method that old servers have. */
function placesToLook(url: string): (Omit<Exchange, "signal"> & { baseUrl: string })[] {
  const { pathname } = new URL(url);
  const suffix = cardPaths.find((path) => pathname.endsWith(path));
  const baseUrl = suffix ? withPath(url, pathname.slice(0, -suffix.length)) : url;
  const under = (base: string) => cardPaths.map((path) => withPath(url, base + path));
  const headers = { "a2a-version": "1.0" };
  const gets = (urls: string[]) => urls.map((url) => ({ url, headers, baseUrl }));

  const own = new Set([url, ...under(new URL(baseUrl).pathname.replace(/\/+$/, ""))]);
  return [
    ...gets([...own]),
    { url: baseUrl, body: { jsonrpc: "2.0", id: 1, method: "agentCard/get", params: {} }, baseUrl },
    // Last, because a host with several agents has some other one's Card at its root.
    ...gets(under("").filter((each) => !own.has(each))),
  ];
}

export async function findCard(connection: Connection, signal?: AbortSignal): Promise<FoundCard> {
  const { target, request } = connection;
  // Credentials that get no token would get none at each place in turn.
  await connection.logIn();
  const endsAt = Date.now() + searchMs;
  const failures: unknown[] = [];
  for (const { baseUrl, ...place } of placesToLook(target.url)) {
    const ms = Math.min(lookupMs, endsAt - Date.now());
    if (ms <= 0) break;
    try {
      const reply = await withDeadline(ms, signal, (deadline) => request({ ...place, signal: deadline }));
      const { data: card } = remoteCard.safeParse(reply);
      const isHomePage = place.url === baseUrl && !place.body;
      if (card && (!isHomePage || saysMoreThanItsName(card))) return { card, cardUrl: place.url, baseUrl };
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(error);
    }
  }
  throw (
    failures.find((error) => isProblem(error, "unauthorized")) ??
    failures.find((error) => isProblem(error, "unreachable")) ??
    new RemoteError("no-card", `Berth tried ${target.url}, ${cardPaths.join(", ")} and agentCard/get.`)
  );
}
