import { expect, test } from "vitest";
import { batched } from "@/server/core/batch";

function doubler(capacity, fail = (_items) => undefined) {
  const batches = [];
  const double = batched(
    async (items: number[]) => {
      batches.push(items);
      const error = fail(items);
      if (error) throw error;
      return items.map((item) => item * 2);
    },
    { capacity },
  );
  const all = async (...items) =>
    (await Promise.allSettled(items.map(double))).map((each) => each.value ?? each.reason.message);
  return { batches, all };
}

test("concurrent calls share a statement, up to its capacity", async () => {
  const { batches, all } = doubler(3);
  expect(await all(1, 2, 3, 4)).toEqual([2, 4, 6, 8]);
  expect(batches).toEqual([[1, 2, 3], [4]]);
});

test("the next statement is under way before the callers of the last go on", async () => {
  const order = [];
  const echo = batched(async (items: string[]) => (order.push(`run ${items}`), items), { capacity: 1 });
  await Promise.all(["a", "b"].map((item) => echo(item).then(() => order.push(`got ${item}`))));
  expect(order).toEqual(["run a", "run b", "got a", "got b"]);
});

test("one bad item fails alone", async () => {
  const { all } = doubler(10, (items) => items.includes(3) && new Error("bad"));
  expect(await all(1, 2, 3, 4, 5)).toEqual([2, 4, "bad", 8, 10]);
});

test("a statement whose connection was lost is not run again, since it may have committed", async () => {
  const { batches, all } = doubler(2, () => new Error("Connection terminated"));
  expect(await all(1, 2, 3)).toEqual(Array(3).fill("Connection terminated"));
  expect(batches).toEqual([[1, 2]]);
});
