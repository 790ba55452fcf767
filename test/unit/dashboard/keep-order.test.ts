import fc from "fast-check";
import { expect, test } from "vitest";
import { appendNew, holdOrder } from "@/app/_data/keep-order";

/** A row is a letter, which is its id, and perhaps a version. */
const idOf = (row: string) => row[0];

test("whatever comes, goes or changes place, each row on show keeps its own", () => {
  const list = fc.shuffledSubarray([..."abcdefgh"]);
  fc.assert(
    fc.property(list, list, fc.constantFrom(appendNew, holdOrder), (shown, latest, merge) => {
      const merged = merge(shown, latest, idOf);
      expect(merged.slice(0, shown.length)).toEqual(shown);
      expect(new Set(merged).size).toBe(merged.length);
    }),
    { seed: 1 },
  );
});

test("a queue takes arrivals at its end", () => {
  expect(appendNew(["a1", "b1"], ["c1", "b2"], idOf)).toEqual(["a1", "b2", "c1"]);
});

test("a held list ticks and takes a further page, while arrivals wait", () => {
  expect(holdOrder(["c1", "b1"], ["d1", "c2", "b1", "a1"], idOf)).toEqual(["c2", "b1", "a1"]);
  expect(holdOrder(["b1", "a1"], ["d1", "c1"], idOf)).toEqual(["b1", "a1"]);
});
