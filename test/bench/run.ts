// npm run bench [-- NAME...]
import { cpus, totalmem } from "node:os";
import { cleanUp } from "../support/berth";
import { query, startPostgres } from "../support/postgres";
import { calls } from "./calls";
import { completions } from "./completions";
import { connected } from "./connected";
import { customers } from "./customers";
import { files } from "./files";
import { install } from "./install";
import { openStreams } from "./open-streams";
import { scale } from "./scale";
import { claims, neighbours } from "./scheduling";
import { startUp } from "./start-up";
import { streaming } from "./streaming";

const usual = {
  calls,
  connected,
  streaming,
  "open-streams": openStreams,
  scale,
  neighbours,
  claims,
  files,
  customers,
  "start-up": startUp,
};
/** The first of these needs Python, and the second builds Berth four times. */
const benchmarks = { ...usual, completions, install };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(usual);
if (!chosen.every((name) => name in benchmarks)) {
  console.error(`Choose from: ${Object.keys(benchmarks).join(", ")}`);
  process.exit(2);
}

for (const name of chosen) {
  try {
    // Every commit is flushed to disk. The larger log only keeps checkpoints out of the measurements.
    const { url } = await startPostgres({
      fsync: true,
      settings: { synchronous_commit: "on", max_wal_size: "8GB" },
    });
    if (name === chosen[0]) {
      const [{ server_version }] = await query(url, "SHOW server_version");
      const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
      console.log(`${machine}, Node ${process.version}, PostgreSQL ${server_version}`);
    }
    await benchmarks[name](url);
  } finally {
    await cleanUp();
  }
}
