import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** next-auth is CommonJS with default exports, which Node, bundlers and test runners each import differently. */
export const requireDefault = <Module extends { default: unknown }>(name: string): Module["default"] =>
  (require(name) as Module).default;
