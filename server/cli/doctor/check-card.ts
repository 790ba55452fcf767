import type { AgentCard } from "@a2a-js/sdk";
import { isLoopbackHost } from "../../core/addresses";
import { describeError } from "../../core/errors";
import { callerKey, cardFileUrl, fetchCard, readCard, withKey } from "../agent-client";
import { findingsOf, type Finding } from "./finding";

const asNewClient = { "a2a-version": "1.0" };

async function whyNoCard(response: Response): Promise<string> {
  const { status, headers } = response;
  const type = headers.get("content-type") ?? "no content type";
  if (status >= 300 && status < 400) {
    return `It redirects to ${headers.get("location")}, and Python clients follow no redirect. Hand out the final URL.`;
  }
  if (status === 401 || status === 403)
    return `It answers HTTP ${status}: it needs a key, or has refused BERTH_KEY.`;
  if (status === 404 && type.includes("json")) {
    return "It answers HTTP 404. The key was revoked, the URL is incomplete, or a gateway drops part of the path.";
  }
  const refusal = status === 503 ? await response.json().catch(() => undefined) : undefined;
  if (typeof refusal?.error?.message === "string") return `It answers HTTP 503: ${refusal.error.message}`;
  return `It answers HTTP ${status} with ${type}, not with a Card. A gateway may drop the path, or not forward it.`;
}

/** Fetches the Card as clients do: with no credential, and following no redirect. */
export async function checkCard(cardUrl: URL): Promise<{ card?: AgentCard; findings: Finding[] }> {
  const { ok, warning, problem } = findingsOf("card");
  const findings: Finding[] = [];
  const file = cardFileUrl(cardUrl);
  if (file.href !== cardUrl.href && !cardUrl.pathname.endsWith("/")) {
    findings.push(
      warning("The URL does not end in a slash, so JavaScript clients will drop its last segment."),
    );
  }
  if (cardUrl.search) findings.push(warning("The URL has a query, which most clients drop or mangle."));

  try {
    let response = await fetchCard(file, { headers: asNewClient, redirect: "manual" });
    if (response.status === 401 && callerKey()) {
      findings.push(warning("The Card needs the key, which clients do not send when they fetch one."));
      response = await fetchCard(file, { headers: withKey(asNewClient), redirect: "manual" });
    }
    const card = response.ok ? await readCard(response) : undefined;
    findings.push(
      card ? ok(`Found "${card.name}", version ${card.version}.`) : problem(await whyNoCard(response)),
    );
    return { card, findings };
  } catch (error) {
    return { findings: [...findings, problem(describeError(error))] };
  }
}

/** A 0.3 client names no version when it fetches a Card, and needs a `url` in it. */
export async function checkVersions(cardUrl: URL, card: AgentCard): Promise<Finding> {
  const { ok, warning, problem } = findingsOf("versions");
  const versions = [...new Set(card.supportedInterfaces.map(({ protocolVersion }) => protocolVersion))];
  const oldCard = await (
    await fetchCard(cardFileUrl(cardUrl), { headers: withKey() })
  )
    .json()
    .catch(() => null);
  const servesOld = typeof oldCard?.url === "string";
  const servesNew = versions.some((version) => version.startsWith("1."));

  if (servesNew && servesOld) return ok("Clients of A2A 1.0 and of 0.3 can both read the Card.");
  if (servesNew) return warning("It speaks only A2A 1.0. A 0.3 client will fail on the Card.");
  if (servesOld)
    return warning(`It speaks only A2A ${versions.join(", ")}. A 1.0 client needs its 0.3 mode on.`);
  return problem(`It speaks A2A ${versions.join(", ")}, and clients know 1.0 and 0.3.`);
}

export function checkUrls(cardUrl: URL, card: AgentCard): Finding[] {
  const { ok, warning, problem } = findingsOf("urls");
  const advice = "On Berth, BERTH_PUBLIC_URL or BERTH_A2A_URL sets it.";

  function checkUrl(given: string): Finding | [] {
    const url = URL.parse(given);
    if (!url) return problem(`The Card names "${given}", which is not an absolute URL.`);
    if (
      /^(0\.0\.0\.0|\[::\])$/.test(url.hostname) ||
      (isLoopbackHost(url.hostname) && !isLoopbackHost(cardUrl.hostname))
    ) {
      return problem(`The Card sends callers to ${url.origin}, which is their own machine. ${advice}`);
    }
    if (cardUrl.protocol === "https:" && /^(http|ws):$/.test(url.protocol)) {
      return problem(`The Card sends callers to ${url.origin}, where keys travel in the clear. ${advice}`);
    }
    if (url.host === cardUrl.host) return [];
    return warning(`The Card sends callers to ${url.host}, but came from ${cardUrl.host}. ${advice}`);
  }

  // A gRPC address is a host and a port of its own, not a URL.
  const found = card.supportedInterfaces.flatMap((each) =>
    each.protocolBinding === "GRPC" ? [] : checkUrl(each.url),
  );
  const distinct = [...new Map(found.map((finding) => [finding.message, finding])).values()];
  return distinct.length > 0 ? distinct : [ok("The Card's URLs are on the host that it came from.")];
}
