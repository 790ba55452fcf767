import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

const project = (name: string, test: TestProjectInlineConfiguration["test"]) => ({
  extends: true as const,
  test: { name, setupFiles: ["test/support/setup/each-file.ts"], ...test },
});

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Tests wait for conditions, so these limits only ever end one that hangs.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    maxWorkers: "100%",
    // Files share nothing but loaded modules, and loading them again for each would take minutes in all.
    isolate: false,
    projects: [
      project("unit", { include: ["test/unit/**/*.test.ts"] }),
      project("pglite", {
        include: ["test/integration/**/*.test.ts"],
        globalSetup: ["test/support/setup/embedded.ts"],
      }),
      project("postgres", {
        include: ["test/{integration,postgres}/**/*.test.ts"],
        globalSetup: ["test/support/setup/postgres.ts"],
        env: { TEST_STORE: "postgres" },
      }),
      project("browser", {
        include: ["test/browser/**/*.test.ts"],
        globalSetup: ["test/support/setup/embedded.ts", "test/support/setup/dashboard.ts"],
      }),
    ],
  },
});
