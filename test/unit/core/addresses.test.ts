import fc from "fast-check";
import ipaddr from "ipaddr.js";
import { describe, expect, test } from "vitest";
import { classifyAddress, isLoopbackHost, mayConnect } from "@/server/core/addresses";

// Nothing here opens a connection: these are only strings.
const classes = {
  public: ["8.8.8.8", "172.15.255.255", "172.32.0.0", "100.128.0.0", "2606:4700::1111", "::ffff:8.8.8.8"],
  local: [
    ...[
      "127.0.0.1",
      "127.255.255.254",
      "10.0.0.1",
      "172.16.0.0",
      "172.31.255.255",
      "192.168.1.1",
      "100.64.0.1",
    ],
    ...["::1", "fc00::1", "fd12:3456::1", "::ffff:127.0.0.1", "::ffff:a00:1"],
  ],
  special: [
    ...[
      "0.0.0.0",
      "0.1.2.3",
      "169.254.169.254",
      "100.100.100.200",
      "224.0.0.1",
      "255.255.255.255",
      "240.0.0.1",
    ],
    ...["192.0.0.192", "192.0.2.1", "198.18.0.1", "::", "fe80::1", "fe80::1%eth0", "fec0::1", "ff02::1"],
    ...["::ffff:169.254.169.254", "fd00:ec2::254", "FD00:0EC2:0:0:0:0:0:254", "2001:db8::1"],
    // Forms that carry an IPv4 address through a translator or a tunnel.
    ...["64:ff9b::7f00:1", "64:ff9b:1::a00:1", "2002:7f00:1::", "2001:0:7f00:1::", "::7f00:1"],
  ],
};

const allowing = (...cidrs: string[]) => ({ allowed: cidrs.map(ipaddr.parseCIDR), trusted: false });

describe.each(Object.entries(classes))("%s addresses", (kind, addresses) => {
  test("are told apart", () => {
    expect(addresses.filter((address) => classifyAddress(address) !== kind)).toEqual([]);
  });

  test(`are ${kind === "public" ? "open" : "closed"} by default`, () => {
    for (const address of addresses) expect(mayConnect(address, allowing()), address).toBe(kind === "public");
  });

  test(`are ${kind === "special" ? "closed" : "open"} to an origin that the admin saved`, () => {
    for (const address of addresses)
      expect(mayConnect(address, { allowed: [], trusted: true }), address).toBe(kind !== "special");
  });
});

test("an IPv4 address has the same class when it is written as IPv6", () => {
  fc.assert(
    fc.property(fc.ipV4(), (address) => classifyAddress(`::ffff:${address}`) === classifyAddress(address)),
    { seed: 1, numRuns: 1000 },
  );
});

test("an allowed network opens its own addresses and no others", () => {
  const rules = allowing("10.1.0.0/16", "fd00:1::/32");
  const addresses = ["10.1.2.3", "::ffff:10.1.2.3", "fd00:1::9", "10.2.0.1", "127.0.0.1", "fd00:2::9"];
  expect(addresses.map((address) => mayConnect(address, rules))).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
});

test("a host is loopback only by its address or by the exact name", () => {
  expect(["localhost", "LOCALHOST", "127.0.0.1", "127.9.9.9", "::1", "[::1]"].every(isLoopbackHost)).toBe(
    true,
  );
  expect(["0.0.0.0", "::", "localhost.example.test", "127.0.0.1.example.test", ""].some(isLoopbackHost)).toBe(
    false,
  );
});
