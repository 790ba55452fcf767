import ipaddr from "ipaddr.js";

export type Network = ReturnType<typeof ipaddr.parseCIDR>;

/** `local` is loopback or private. `special` is link-local, multicast, reserved and the like. */
export type AddressClass = "public" | "local" | "special";

const localRanges = new Set(["loopback", "private", "uniqueLocal", "carrierGradeNat"]);
/** Cloud metadata services that sit inside otherwise private ranges. */
const metadataAddresses = new Set(["fd00:ec2::254", "100.100.100.200"]);
const globalUnicast = ipaddr.parseCIDR("2000::/3");

export const withoutBrackets = (host: string) => host.replace(/^\[|\]$/g, "");

export function classifyAddress(address: string): AddressClass {
  const ip = ipaddr.process(address);
  if (metadataAddresses.has(ip.toString())) return "special";
  if (localRanges.has(ip.range())) return "local";
  return ip.range() === "unicast" && (ip.kind() === "ipv4" || ip.match(globalUnicast)) ? "public" : "special";
}

/** Whether an outbound request may connect to the address. `trusted`: the admin saved the origin that led to it. */
export function mayConnect(address: string, rules: { allowed: Network[]; trusted: boolean }): boolean {
  const ip = ipaddr.process(address);
  const kind = classifyAddress(address);
  if (kind === "public" || (kind === "local" && rules.trusted)) return true;
  return rules.allowed.some((network) => network[0].kind() === ip.kind() && ip.match(network));
}

export function isLoopbackHost(host: string): boolean {
  const bare = withoutBrackets(host).toLowerCase();
  return bare === "localhost" || (ipaddr.isValid(bare) && ipaddr.process(bare).range() === "loopback");
}
