import { join } from "node:path";
import { defineConfig } from "vitest/config";

const root = join(import.meta.dirname, "../..");

/** Apart from `npm test`, since these need PyPI, or with `--mode model` a model server. */
export default defineConfig(({ mode }) => ({
  root,
  resolve: { alias: { "@": root } },
  test: {
    include: [`test/interop/${mode === "model" ? "real-model" : "!(real-model)"}.test.ts`],
    globalSetup: ["test/support/setup/embedded.ts"],
    setupFiles: ["test/support/setup/each-file.ts"],
    fileParallelism: false,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
}));
