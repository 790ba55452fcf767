import ipaddr from "ipaddr.js";
import { expect, test } from "vitest";
import { clientAddress } from "@/server/callers/http/client-address";

test.each([
  ["a public peer is not believed", "8.8.8.8", "1.1.1.1", "8.8.8.8"],
  ["a local peer is the client if it names none", "::ffff:10.0.0.5", undefined, "10.0.0.5"],
  ["what the client put in front is ignored", "127.0.0.1", "9.9.9.9, 1.1.1.1", "1.1.1.1"],
  ["two gateways are passed", "127.0.0.1", "9.9.9.9, 1.1.1.1, 10.0.0.2", "1.1.1.1"],
  ["a port is dropped", "127.0.0.1", "1.1.1.1:5678", "1.1.1.1"],
  ["IPv6 counts by its /64", "::1", "[2606:4700:1:2:3:4:5:6]:443", "2606:4700:1:2::/64"],
  ["nothing before a hop that is no address is believed", "10.0.0.2", "1.1.1.1, unknown", "10.0.0.2"],
])("%s", (_, peer, forwardedFor, expected) => {
  expect(clientAddress(peer, forwardedFor)).toBe(expected);
});

test("the operator's networks take the place of the private ones", () => {
  const proxies = [ipaddr.parseCIDR("8.8.8.0/24")];
  expect(clientAddress("8.8.8.8", "1.1.1.1, 10.0.0.5", proxies)).toBe("10.0.0.5");
  expect(clientAddress("10.0.0.2", "1.1.1.1", proxies)).toBe("10.0.0.2");
});
