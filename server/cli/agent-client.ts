// How `call` and `doctor` reach an agent: with the official client, over A2A 1.0 or 0.3.
import { AgentCard } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { isLegacyAgentCard, parseLegacyAgentCard } from "@a2a-js/sdk/compat/v0_3/client";
import { describeError, OperatorError } from "../core/errors";

const legacyCompat = { enabled: true };

export function callerKey(): string | undefined {
  const key = process.env.BERTH_KEY?.trim().replace(/^Bearer +/i, "");
  if (key && /[^!-~]/.test(key))
    throw new OperatorError("BERTH_KEY has a space or another character that no key has.");
  return key || undefined;
}

export function parseCardUrl(given: string): URL {
  const url = URL.parse(given.trim());
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new OperatorError("A Card URL starts with http:// or https://.");
}

/** Where a client looks for the Card: below the URL, unless the URL names the file itself. */
export function cardFileUrl(cardUrl: URL): URL {
  const url = new URL(cardUrl);
  if (!/\.(json|gc)$/.test(url.pathname))
    url.pathname = url.pathname.replace(/\/?$/, "/.well-known/agent-card.json");
  return url;
}

/** Throws an OperatorError for an agent that cannot be reached, and gives any answer that it does make. */
export const fetchCard = (url: URL, init: RequestInit) =>
  fetch(url, { ...init, signal: AbortSignal.timeout(15_000) }).catch((error) => {
    throw new OperatorError(`Cannot reach ${url.origin}: ${describeError(error.cause ?? error)}.`);
  });

/** A Card of either version in the shape of 1.0, or nothing if the answer is not a Card. */
export async function readCard(response: Response): Promise<AgentCard | undefined> {
  try {
    const json: unknown = await response.json();
    const card = isLegacyAgentCard(json) ? parseLegacyAgentCard(json) : AgentCard.fromJSON(json);
    return card.supportedInterfaces.length > 0 ? card : undefined;
  } catch {
    return undefined;
  }
}

export function withKey(headers?: HeadersInit): Headers {
  const all = new Headers(headers);
  if (callerKey()) all.set("authorization", `Bearer ${callerKey()}`);
  return all;
}

/** `onResponse` sees each HTTP answer before the client does, which says little about statuses and headers. */
export function clientFor(card: AgentCard, onResponse?: (response: Response) => void) {
  const fetchImpl: typeof fetch = async (url, init) => {
    const response = await fetch(url, { ...init, headers: withKey(init?.headers) });
    onResponse?.(response);
    return response;
  };
  const options = { fetchImpl, legacyCompat };
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  return new ClientFactory({ transports }).createFromAgentCard(card);
}
