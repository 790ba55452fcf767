import fc from "fast-check";
import { expect, test } from "vitest";
import { fromIdentityClaims, toIdentityClaims } from "@/server/signing/tokens";

test("the nearest actor is the outermost `act`", () => {
  expect(toIdentityClaims({ subject: "user", actors: ["first", "nearest"] })).toEqual({
    sub: "user",
    act: { sub: "nearest", act: { sub: "first" } },
  });
});

test("an identity comes back from its claims", () => {
  const name = fc.string({ minLength: 1, unit: "binary" });
  fc.assert(
    fc.property(name, fc.array(name), (subject, actors) => {
      const claims = JSON.parse(JSON.stringify(toIdentityClaims({ subject, actors })));
      expect(fromIdentityClaims(claims)).toEqual({ subject, actors });
    }),
    { seed: 1 },
  );
});

test.each([
  ["no subject", {}],
  ["an empty subject", { sub: "" }],
  ["an actor that is only a name", { sub: "user", act: "agent" }],
  ["an endless chain", toIdentityClaims({ subject: "user", actors: Array(33).fill("agent") })],
])("claims with %s are no identity", (_name, claims) => {
  expect(fromIdentityClaims(claims)).toBeUndefined();
});
