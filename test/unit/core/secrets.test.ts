import fc from "fast-check";
import { expect, test } from "vitest";
import { createSecrets, hashToken, maskTokens, newToken, tokenPrefixes } from "@/server/core/secrets";

const secrets = createSecrets("a".repeat(32));
const others = createSecrets("b".repeat(32));

test("a sealed value opens to what it was, and is fit for a text column", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (plain) => {
      expect(secrets.seal(plain)).toMatch(/^v1\.[\w-]+$/);
      expect(secrets.open(secrets.seal(plain))).toBe(plain);
    }),
    { seed: 1 },
  );
});

test("sealing hides the value, and whether two values are equal", () => {
  const sealed = secrets.seal("provider key");
  expect(Buffer.from(sealed.slice(3), "base64url").includes("provider key")).toBe(false);
  expect(secrets.seal("provider key")).not.toBe(sealed);
});

test("another BERTH_SECRET opens nothing", () => {
  expect(() => others.open(secrets.seal("provider key"))).toThrow();
});

test("a sealed value with any byte changed, or cut short anywhere, does not open", () => {
  for (const plain of ["provider key", ""]) {
    const bytes = Buffer.from(secrets.seal(plain).slice(3), "base64url");
    for (const [index, byte] of bytes.entries()) {
      const changed = Buffer.from(bytes.with(index, byte ^ 1));
      expect(() => secrets.open(`v1.${changed.toString("base64url")}`)).toThrow();
      expect(
        () => secrets.open(`v1.${bytes.subarray(0, index).toString("base64url")}`),
        `${index} bytes`,
      ).toThrow();
    }
  }
});

test("a derived secret is stable, and differs by purpose and by BERTH_SECRET", () => {
  expect(secrets.derive("one")).toBe(createSecrets("a".repeat(32)).derive("one"));
  expect(new Set([secrets.derive("one"), secrets.derive("two"), others.derive("one")]).size).toBe(3);
});

test.each(Object.entries(tokenPrefixes))(
  "a token of kind %s is random, hashed and masked",
  (kind, prefix) => {
    const token = newToken(kind);
    expect(token).toMatch(new RegExp(`^${prefix}[0-9a-f]{48}$`));
    expect(hashToken(newToken(kind))).not.toBe(hashToken(token));
    expect(maskTokens(`GET /${token}/ with ${token}.`)).toBe(`GET /${prefix}***/ with ${prefix}***.`);
  },
);
