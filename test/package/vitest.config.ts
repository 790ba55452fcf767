import { join } from "node:path";
import { defineConfig } from "vitest/config";

const root = join(import.meta.dirname, "../..");

/** `npm run test:package`. These install from the registry and build from nothing, so they take minutes. */
export default defineConfig({
  root,
  resolve: { alias: { "@": root } },
  test: {
    include: ["test/package/*.test.ts"],
    setupFiles: ["test/support/setup/each-file.ts"],
    testTimeout: 20 * 60_000,
    hookTimeout: 20 * 60_000,
  },
});
