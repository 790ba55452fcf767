import fc from "fast-check";
import { expect, test } from "vitest";
import { commas, dollars, headers, json, lines, number, optional } from "@/app/_forms/codecs";
import { placeErrors } from "@/app/_forms/place-errors";

test("any amount comes back from its own text exactly", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 0, max: 1e15 }),
      (micros) => dollars.parse(dollars.format(micros)) === micros,
    ),
    { seed: 1 },
  );
  expect([0, 1, 10_000_000, 1_500_000].map(dollars.format)).toEqual(["0", "0.000001", "10", "1.5"]);
});

test.for([
  [" $ 0.07 ", 70_000],
  [".5", 500_000],
  ["2.", 2_000_000],
  ["1,000.25", 1_000_250_000],
  ["0.0000010", 1],
] as const)("%j dollars is %i micro-USD", ([typed, micros]) => {
  expect(dollars.parse(typed)).toBe(micros);
});

test.for(["", ".", "1,5", "0,500", "-1", "1e3", "ten", "0.0000001"])("%j is refused as dollars", (typed) => {
  expect(() => dollars.parse(typed)).toThrow(/^Must/);
});

test("a number may group its thousands, and an optional one may be blank", () => {
  expect(["6,000", " -0.5 ", "  "].map(optional(number).parse)).toEqual([6000, -0.5, null]);
  expect(() => number.parse("")).toThrow("Must be a number");
});

test("pasted lists, headers and JSON lose their stray spaces, line ends and BOM", () => {
  expect(lines.parse("\uFEFFone\r\n\r\n two \r\n")).toEqual(["one", "two"]);
  expect(commas.parse("a, b，c,")).toEqual(["a", "b", "c"]);
  expect(headers.parse("Authorization : Basic a:b\r\n")).toEqual({ Authorization: "Basic a:b" });
  expect(json.parse('\uFEFF{"a": 1}\r\n')).toEqual({ a: 1 });
});

test("a header line without a name is refused without repeating its secret", () => {
  expect(() => headers.parse("A: b\nBearer sesame")).toThrow(/^Line 2 must look like Name: value$/);
});

test("an error goes to the nearest field that the form shows", () => {
  const names = ["name", "skills", "skills.0.id", "runtime.tools"];
  const place = (field: string) => placeErrors([{ field, message: "Wrong" }], names);
  expect(place("skills[0].id")).toEqual({
    placed: [{ field: "skills.0.id", message: "Wrong" }],
    whole: true,
  });
  expect(place("runtime.tools[1].serverId").placed).toEqual([
    { field: "runtime.tools", message: "item 2, serverId: Wrong" },
  ]);
  expect(place("nameless")).toEqual({ placed: [], whole: false });
  expect(placeErrors([], names).whole).toBe(false);
});
