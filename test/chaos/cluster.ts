import { setTimeout as sleep } from "node:timers/promises";
import { spawnBerth } from "../support/berth";
import { startPostgres } from "../support/postgres";
import { newPostgresStore } from "../support/stores";
import { startDatabaseProxy } from "../support/tcp-proxy";

/** Three replicas on one PostgreSQL, each over a network of its own, and the things that can befall them. */
export async function startCluster(lease: number) {
  const postgres = await startPostgres();
  const store = await newPostgresStore(postgres.url);
  const networks = await Promise.all([0, 1, 2].map(() => startDatabaseProxy(store.DATABASE_URL)));
  const replicas = await Promise.all(
    networks.map(({ url }) => spawnBerth({ ...store, DATABASE_URL: url, BERTH_LEASE_SECONDS: lease })),
  );
  const everStarted = [...replicas];
  let restarts = 0;

  async function replace(index: number, signal: NodeJS.Signals) {
    await replicas[index].kill(signal);
    replicas[index] = await spawnBerth(replicas[index].settings);
    everStarted.push(replicas[index]);
  }

  const faults = {
    "kill -9": (index: number) => replace(index, "SIGKILL"),
    async freeze(index: number) {
      await replicas[index].kill("SIGSTOP");
      await sleep(lease * 1500);
      await replicas[index].kill("SIGCONT");
    },
    "cut connections": async (index: number) => networks[index].cut(),
    "database restart": () => postgres.restart(),
    "database crash": () => postgres.crash().then(postgres.start),
    "rolling restart": () => replace(restarts++ % replicas.length, "SIGTERM"),
  };

  return {
    store,
    faults,
    urls: replicas.map(({ url }) => url),
    /** What the replicas logged as errors. A fault is no reason for one. */
    errors: () =>
      everStarted
        .flatMap((replica) => replica.output().split("\n"))
        .filter((line) => /"level":"(error|fatal)"/.test(line)),
    dead: () => replicas.filter(({ child }) => child.exitCode !== null),
  };
}
