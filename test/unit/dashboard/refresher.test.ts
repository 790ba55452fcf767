import { QueryClient, QueryObserver } from "@tanstack/react-query";
import { expect, test } from "vitest";
import { createRefresher } from "@/app/_data/refresher";

/** A query on show, each of whose reads sees the value as it began and ends when the test says. */
function slowQuery() {
  const client = new QueryClient();
  const server = { value: 0, reads: [] as (() => void)[] };
  const observer = new QueryObserver(client, {
    queryKey: ["value"],
    queryFn() {
      const { value } = server;
      return new Promise((resolve) => server.reads.push(() => resolve(value)));
    },
  });
  observer.subscribe(() => {});
  const refresh = createRefresher(client, 0);
  function change() {
    server.value++;
    refresh(() => true);
  }
  return { server, change, shown: () => observer.getCurrentResult().data };
}

test("changes during a read, even the first, cost one more read and are not missed", async () => {
  const { server, change, shown } = slowQuery();
  for (let count = 0; count < 100; count++) change();
  expect(server.reads).toHaveLength(1);
  server.reads[0]();
  await expect.poll(() => server.reads, { timeout: 30_000 }).toHaveLength(2);
  expect(shown()).toBe(0);
  server.reads[1]();
  await expect.poll(shown, { timeout: 30_000 }).toBe(100);
  expect(server.reads).toHaveLength(2);
});
