import { execFileSync } from "node:child_process";
import { freePort, launch, spawnBerth, untilReady, type TestSettings } from "../support/berth";
import { installAside } from "../support/install-aside";
import { issueModelKey, prices } from "../support/model-agent";
import { signUp } from "../support/owner";
import { newPostgresStore } from "../support/stores";
import { target } from "./load";
import { releasedBundle } from "./release";

/** Authenticated, rate-counted, priced and held against a budget. */
const limits = { budgetMicroUsd: 1e15, requestsPerMinute: 1_000_000 };

export const residentKb = ({ pid }) => Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)]));

/** Berth as a process of its own, with a key at `echo`, or at an agent on the model. */
export async function startBerthSide(store: TestSettings, model?: { baseUrl: string }, spawn = spawnBerth) {
  const berth = await spawn(store);
  const owner = await signUp(berth.url);
  const { key } = model
    ? await issueModelKey(owner, model, limits)
    : await owner.issueKey((await owner.createAgent({ priceMicroUsd: prices })).id, limits);
  return { ...berth, key, ...target(`${berth.url}/api/a2a/rpc`, key) };
}

async function spawnRelease(store: TestSettings) {
  const settings = { ...store, PORT: await freePort(), BERTH_DASHBOARD: "off" };
  const url = `http://127.0.0.1:${settings.PORT}`;
  const berth = launch(process.execPath, [releasedBundle(), "start"], settings);
  await untilReady(berth, url);
  return { ...berth, url, settings, pid: berth.child.pid };
}

export const startReleaseSide = (store: TestSettings, model?: { baseUrl: string }) =>
  startBerthSide(store, model, spawnRelease);

export async function startPeer({ postgresUrl = undefined, modelUrl = undefined }) {
  const DATABASE_URL = postgresUrl && (await newPostgresStore(postgresUrl)).DATABASE_URL;
  if (DATABASE_URL) execFileSync("npx", ["--no", "a2a-db", "upgrade", "--url", DATABASE_URL]);
  const PORT = await freePort();
  const settings = { PORT, DATABASE_URL, MODEL_URL: modelUrl, NODE_ENV: "production" };
  const peer = launch(process.execPath, ["--import", "tsx", `${import.meta.dirname}/peer.ts`], settings);
  await untilReady(peer, `http://127.0.0.1:${PORT}`);
  return target(`http://127.0.0.1:${PORT}/rpc`);
}

export async function startDbos(postgresUrl: string) {
  const DBOS_FOLDER = await installAside("@dbos-inc/dbos-sdk@5.3.0");
  const PORT = await freePort();
  const settings = { ...(await newPostgresStore(postgresUrl)), PORT, DBOS_FOLDER };
  await untilReady(
    launch(process.execPath, [`${import.meta.dirname}/dbos-peer.mjs`], settings),
    `http://127.0.0.1:${PORT}`,
  );
  return target(`http://127.0.0.1:${PORT}/rpc`);
}
