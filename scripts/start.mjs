// `npm start`: installs and builds whatever is stale, then becomes `berth start`.
// Its npm script uses `exec`, since a shell in between would swallow SIGTERM, and falls back for Windows.
import { pathToFileURL } from "node:url";
import { buildAll, serverBundle } from "./lib/build.mjs";
import { install } from "./lib/install.mjs";

await install();
await buildAll();

// In this process, so that signals, the exit code and even `kill -9` need no passing on.
process.argv.splice(2, 0, "start");
await import(pathToFileURL(serverBundle).href);
