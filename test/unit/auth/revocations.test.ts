import { expect, test, vi } from "vitest";
import { watchRevocations } from "@/server/callers/auth/revocations";
import { eventually } from "@/test/support/eventually";

test("ten thousand streams share one query, and those that have closed are not told", async () => {
  const findMany = vi.fn(async () => []);
  const revocations = watchRevocations({ db: { key: { findMany } }, log: console });
  const onEnd = vi.fn();
  const unwatch = Array.from({ length: 10_000 }, (_, index) =>
    revocations.watch({ keyId: `key ${index % 2}`, grant: {} }, onEnd),
  );
  unwatch[0]();
  await eventually(() => onEnd.mock.calls.length > 0);
  await revocations.stop();

  expect(onEnd).toHaveBeenCalledTimes(9999);
  expect(findMany).toHaveBeenCalledOnce();
  expect(findMany.mock.calls[0][0].where.id.in).toHaveLength(2);
});
