import { expect, test } from "vitest";
import { hashPassword, matchesHash } from "@/server/accounts/password-hash";

/** Made with the least cost that scrypt allows, which a stored hash may record. */
const cheapHash = `scrypt$2$1$1$salt$${Buffer.alloc(32).toString("base64url")}`;

test("a hash is salted, and matches its own password alone", async () => {
  const hash = await hashPassword("a password");
  expect(await hashPassword("a password")).not.toBe(hash);
  expect([await matchesHash("a password", hash), await matchesHash("A password", hash)]).toEqual([
    true,
    false,
  ]);
});

test("a crowd of sign-ins is cut off at fifty, and the next is served once they are through", async () => {
  const results = await Promise.allSettled(Array.from({ length: 53 }, () => matchesHash("guess", cheapHash)));
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(Array(3).fill("rate-limited"));
  expect(await matchesHash("guess", cheapHash)).toBe(false);
});
