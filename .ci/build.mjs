// All that the checks need before they can run side by side.
import { buildAll } from "../scripts/lib/build.mjs";

await buildAll();
