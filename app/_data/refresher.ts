import type { Query, QueryClient } from "@tanstack/react-query";

/**
 * Reads queries again, one round at a time with a pause between rounds. However fast the requests
 * come, a read is never cut short, and one always begins after the last of them.
 */
export function createRefresher(client: QueryClient, pauseMs: number) {
  let wanted = new Set<Query>();
  let running = false;

  async function run() {
    running = true;
    while (wanted.size > 0) {
      const round = wanted;
      // A read that is under way may have begun before the change, so its query gets another round.
      wanted = new Set([...round].filter((query) => query.state.fetchStatus === "fetching"));
      await client.invalidateQueries({ predicate: (query) => round.has(query) }, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    running = false;
  }

  return (predicate: (query: Query) => boolean) => {
    for (const query of client.getQueryCache().findAll({ predicate })) wanted.add(query);
    if (!running) void run();
  };
}
