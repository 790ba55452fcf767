import { install } from "../scripts/lib/install.mjs";

await install();
