import { expect, test, vi } from "vitest";
import { createKeyCache } from "@/server/callers/auth/keys";
import { eventually } from "@/test/support/eventually";

const lookup = { by: "id", value: "one" };

test("requests for one key share a query", async () => {
  const load = vi.fn(async () => "key");
  const cache = createKeyCache(load);
  expect(await Promise.all([cache.find(lookup), cache.find(lookup)])).toEqual(["key", "key"]);
  expect(load).toHaveBeenCalledOnce();
});

test("a query that was under way when the cache was cleared is not served afterwards", async () => {
  let finish;
  const load = vi.fn(async () => "revoked").mockReturnValueOnce(new Promise((resolve) => (finish = resolve)));
  const cache = createKeyCache(load);
  const early = cache.find(lookup);
  cache.clear();
  finish("live");
  await early;
  expect(await cache.find(lookup)).toBe("revoked");
});

test("an entry ages from the start of its query, so a slow query cannot stretch it", async () => {
  const load = vi.fn(() => new Promise(() => {}));
  const cache = createKeyCache(load);
  await eventually(() => {
    cache.find(lookup);
    return load.mock.calls.length === 2;
  });
});

test("neither a miss nor a failure is remembered", async () => {
  const load = vi
    .fn(async () => "key")
    .mockResolvedValueOnce(null)
    .mockRejectedValueOnce(new Error("Away"));
  const cache = createKeyCache(load);
  expect(await cache.find(lookup)).toBeNull();
  await expect(cache.find(lookup)).rejects.toThrow("Away");
  expect(await cache.find(lookup)).toBe("key");
});
