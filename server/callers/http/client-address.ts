import ipaddr from "ipaddr.js";
import { classifyAddress, type Network } from "../../core/addresses";

/** Where the host tells a handler what `clientAddress` found. */
export const addressHeader = "x-berth-client-address";

type Address = ReturnType<typeof ipaddr.process>;

/** Some gateways add the port. */
function parseHop(hop: string): Address | undefined {
  const bare = hop.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

const isProxy = (address: Address, proxies: Network[] | undefined) =>
  proxies
    ? proxies.some((network) => network[0].kind() === address.kind() && address.match(network))
    : classifyAddress(address.toString()) === "local";

/**
 * Whom to count a request against. Each gateway appends its peer to X-Forwarded-For, and the client writes what it
 * likes in front, so the list is believed from its end for as long as a trusted proxy is speaking. Without
 * `proxies`, those are the loopback and private addresses. One IPv6 subscriber has a whole /64, so that is one address.
 */
export function clientAddress(peer = "", forwardedFor = "", proxies?: Network[]): string {
  let client = parseHop(peer);
  for (const hop of forwardedFor.split(",").reverse()) {
    const earlier = client && isProxy(client, proxies) && parseHop(hop);
    if (!earlier) break;
    client = earlier;
  }
  if (client instanceof ipaddr.IPv6)
    return `${new ipaddr.IPv6([...client.parts.slice(0, 4), 0, 0, 0, 0])}/64`;
  return client?.toString() ?? "unknown";
}
