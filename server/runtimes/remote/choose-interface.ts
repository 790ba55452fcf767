import type { RemoteTarget } from "./connection";
import type { FoundCard } from "./find-card";
import { RemoteError } from "./remote-error";

/** Newest first. 0.1 stands for all that use `tasks/send`. */
export const versions = ["1.0", "0.3", "0.1"] as const;

export type Version = (typeof versions)[number];

export interface RemoteInterface {
  url: string;
  binding: "JSONRPC" | "HTTP+JSON";
  /** Undefined if the Card does not say. */
  version: Version | undefined;
  tenant?: string;
  streaming: boolean;
}

function versionOf(declared: string | undefined): Version | undefined {
  if (/^v?[1-9]/.test(declared ?? "")) return "1.0";
  if (/^v?0\.[2-9]/.test(declared ?? "")) return "0.3";
  return /^v?0\.1/.test(declared ?? "") ? "0.1" : undefined;
}

/** Many servers publish the address that they listen on. 0.0.0.0 can only mean the host that served the Card. */
function resolveUrl(named: string, cardUrl: string): string {
  if (!URL.canParse(named, cardUrl))
    throw new RemoteError("invalid-reply", `Its Card has the bad URL ${named}.`);
  const url = new URL(named, cardUrl);
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = new URL(cardUrl).hostname;
  return url.href;
}

/** The interface that Berth will use: the newest version, and of that, the Card's own first choice. */
export function chooseInterface(
  { card, cardUrl, baseUrl }: FoundCard,
  target: RemoteTarget,
): RemoteInterface {
  const main = { url: card.url ?? card.endpoint ?? baseUrl, transport: card.preferredTransport };
  const declared: typeof card.supportedInterfaces =
    card.supportedInterfaces.length > 0 ? card.supportedInterfaces : [main, ...card.additionalInterfaces];
  const offered = declared.map(({ url, protocolBinding, transport, protocolVersion, tenant }) => ({
    url,
    tenant,
    binding: (protocolBinding ?? transport ?? "JSONRPC").toUpperCase().replace("JSON-RPC", "JSONRPC"),
    version: versionOf(protocolVersion ?? card.protocolVersion ?? (protocolBinding && "1.0")),
  }));
  const usable = offered.filter(
    ({ binding, version }) => binding === "JSONRPC" || (binding === "HTTP+JSON" && version === "1.0"),
  );
  // The owner's endpoint stands for JSON-RPC wherever there is a choice, so that its meaning is plain.
  const rank = ({ binding, version = "0.3" }: (typeof usable)[number]) =>
    versions.indexOf(version) + (target.endpoint && binding !== "JSONRPC" ? versions.length : 0);
  const [chosen] = usable.sort((one, other) => rank(one) - rank(other));
  if (!chosen) {
    const list = offered.map(({ binding, version = "" }) => `${binding} ${version}`.trim()).join(", ");
    throw new RemoteError(
      "not-understood",
      `Its Card offers ${list}. Berth needs JSONRPC, or HTTP+JSON 1.0.`,
    );
  }
  return {
    ...chosen,
    url: target.endpoint ?? resolveUrl(chosen.url, cardUrl),
    binding: chosen.binding === "JSONRPC" ? "JSONRPC" : "HTTP+JSON",
    streaming: card.capabilities?.streaming === true && target.streaming !== false,
  };
}
