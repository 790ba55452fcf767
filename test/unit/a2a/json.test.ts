import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, toJsonLine } from "@/server/callers/http/json";

const options = { seed: 1, numRuns: 500 };
const text = fc.string({
  unit: fc.constantFrom("[", "]", "{", "}", '"', "\\", "a", "\u2028", "\u2029", "\u0085", "\ud800"),
});
const json = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 6 },
    text,
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3 }),
  ),
})).value;

const depthOf = (value): number =>
  typeof value === "object" ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

test("nesting is refused exactly beyond the limit, whatever brackets the strings hold, and the id is still found", () => {
  fc.assert(
    fc.property(json, fc.integer({ min: 1, max: 6 }), (params, limit) => {
      const request = { params, id: 7 };
      const { value, problem } = parseJson(JSON.stringify(request), { BERTH_MAX_NESTING: limit });
      expect(!!problem).toBe(depthOf(request) > limit);
      expect(value).toEqual(problem ? { params: null, id: 7 } : request);
    }),
    options,
  );
});

test("values are counted outside strings alone, and the id of a request with too many is still found", () => {
  const limits = { BERTH_MAX_NESTING: 64, BERTH_MAX_VALUES: 103 };
  const request = (count) => JSON.stringify({ id: 7, params: Array(count).fill("[,{") });
  expect(parseJson(request(100), limits).problem).toBeUndefined();
  expect(parseJson(request(101), limits)).toMatchObject({
    value: { id: 7 },
    problem: { message: expect.stringContaining("BERTH_MAX_VALUES") },
  });
});

test("a line of JSON holds nothing that a line reader breaks at, and reads back the same", () => {
  fc.assert(
    fc.property(json, (value) => {
      expect(toJsonLine(value)).toMatch(/^[ -~]*$/);
      expect(JSON.parse(toJsonLine(value))).toEqual(value);
    }),
    options,
  );
});
