import { setupLink } from "../accounts/sign-up";
import { loadConfig } from "../core/config";
import { isNoSpace } from "../core/disk-full";
import { startHost } from "../host/host";
import { exitOnLostOutput, stopSignal } from "./exit";
import { serveOperations } from "./operations";
import type { OutputOptions } from "./output";

/** A log that is kept on a full disk loses its lines, and must not take the server with it. */
function outliveFullLog(): void {
  process.stdout.off("error", exitOnLostOutput);
  for (const stream of [process.stdout, process.stderr])
    stream.on("error", (error) => isNoSpace(error) || exitOnLostOutput());
}

/** Serves until it is told to stop, and then drains. */
export async function start({ json, dev }: OutputOptions & { dev?: boolean }): Promise<void> {
  const config = loadConfig({ ...process.env, ...(json && { BERTH_LOG_FORMAT: "json" }) }, { dev });
  outliveFullLog();
  const signalled = stopSignal();
  const { services, stop } = await startHost(config);
  const { log } = services;
  serveOperations(services);
  // One caller's stray promise must not take every other caller's turn down with it.
  process.on("unhandledRejection", (err) =>
    log.error({ err }, "A promise was rejected, and nothing handled it"),
  );

  const store = config.DATABASE_URL ? "PostgreSQL" : `the embedded store in ${config.BERTH_DATA_DIR}`;
  const isWorker = config.BERTH_ROLE === "worker";
  log.info(
    isWorker
      ? `Berth is ready as a worker, on ${store}`
      : `Berth is ready at ${config.publicUrl}, on ${store}`,
  );

  // Not through the log: it must show at every log level, and a log masks tokens.
  const link = isWorker ? null : await setupLink(services);
  if (link) console.error(`\nCreate the first account at ${link}\n`);

  log.info(`Draining after ${await signalled}. Running turns have ${config.BERTH_DRAIN_SECONDS} s to finish`);
  await stop();
  log.info("Berth has stopped");
}
