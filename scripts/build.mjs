// `npm run build`: all that the package ships. npm runs it too, to pack Berth or to install it from a git URL.
import { buildAll, buildTypes } from "./lib/build.mjs";
import { install } from "./lib/install.mjs";

await install();
await buildAll();
await buildTypes();
