// `npm run dev`: pages reload in place, and the server restarts when one of its files changes.
import { buildEmptyStore, chatPage, generateClient, installed } from "./lib/build.mjs";
import { install } from "./lib/install.mjs";
import { run } from "./lib/steps.mjs";

await install();
await Promise.all([generateClient(), buildEmptyStore()]);

const chat = await (await import("esbuild")).context(chatPage);
await chat.watch();

const watch = [installed("tsx/dist/cli.mjs"), "watch", "--clear-screen=false", "scripts/dev-server.ts"];
process.exitCode = await run(process.execPath, watch, {
  env: { BERTH_DRAIN_SECONDS: process.env.BERTH_DRAIN_SECONDS ?? "1" },
});
await chat.dispose();
