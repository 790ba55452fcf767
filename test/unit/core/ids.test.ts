import { validate, version } from "uuid";
import { afterEach, expect, test, vi } from "vitest";
import { idFor, newId } from "@/server/core/ids";

afterEach(() => void vi.restoreAllMocks());

test("new ids are UUIDs of their time, and ascend even while the clock stands or goes back", () => {
  const now = Date.now();
  const clock = vi.spyOn(Date, "now").mockReturnValue(now);
  const ids = Array.from({ length: 10_000 }, newId);
  clock.mockReturnValue(now - 1000);
  ids.push(newId());

  expect(ids.filter((id) => !validate(id) || version(id) !== 7)).toEqual([]);
  expect([...new Set(ids)].sort()).toEqual(ids);
  expect(parseInt(ids[0].replace("-", "").slice(0, 12), 16)).toBe(now);
});

test("a name always has the same id, and another name another", () => {
  expect(idFor("a")).toBe("ca978112-ca1b-8dca-8ac2-31b39a23dc4d");
  expect(version(idFor("b"))).toBe(8);
  expect(idFor("b")).not.toBe(idFor("a"));
});
