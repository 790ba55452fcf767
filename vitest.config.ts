import { availableParallelism } from "node:os";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/**
 * What can differ on the embedded store: its one connection, its driver, its backups. The browser tests run on it too,
 * and so cover there what the dashboard shows and does: accounts, keys, tasks, usage, alerts, cases and the rest.
 */
const storeSensitive = [
  "test/integration/{core,erasure,signing}/**/*.test.ts",
  "test/integration/api/workspace-file.test.ts",
  "test/integration/backup/restore.test.ts",
  "test/integration/openai/history.test.ts",
  "test/integration/push/deliveries.test.ts",
  "test/integration/tasks/{children,files,lifecycle,money,search}.test.ts",
];

/** Left to `test:all`. Other browser files also go through the route files, and save an agent in the editor. */
const secondLooks = ["test/browser/{a2a-route-files,saves}.test.ts"];

const saveCpu = new URL("test/support/setup/save-cpu.mjs", import.meta.url);

const moduleApi = `${import.meta.dirname}/server/runtimes/module/api.ts`;

const isChaos = ({ moduleId }: TestSpecification) => moduleId.endsWith("/chaos.test.ts");

/** Vitest takes a short file for a quick one, which would leave the slowest to run last, and alone. */
class ChaosFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    return [...sorted.filter(isChaos), ...sorted.filter((file) => !isChaos(file))];
  }
}

// `npm run test:all` is the mode "all": every combination, and no short cut.
export default defineConfig(({ mode }) => {
  const all = mode === "all";
  const env = all
    ? { TEST_MATRIX: "all" }
    : { NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import=${saveCpu}` };

  const project = (name: string, test: TestProjectInlineConfiguration["test"]) => ({
    resolve: { alias: { "@": import.meta.dirname, "berth-a2a/module": moduleApi } },
    test: {
      name,
      setupFiles: ["test/support/setup/each-file.ts"],
      // Tests wait for conditions, so these limits only ever end one that hangs.
      testTimeout: 120_000,
      hookTimeout: 180_000,
      // Files share nothing but loaded modules, and loading them again for each would take minutes in all.
      isolate: false,
      ...test,
      env: { ...env, ...test?.env },
    },
  });

  return {
    test: {
      // One more than the cores, since many tests wait for a lease to run out or a retry to come due.
      maxWorkers: availableParallelism() + 1,
      sequence: { sequencer: ChaosFirst },
      projects: [
        project("unit", { include: ["test/unit/**/*.test.ts", "examples/modules/*.test.ts"] }),
        project("pglite", {
          include: all ? ["test/integration/**/*.test.ts"] : storeSensitive,
          globalSetup: ["test/support/setup/embedded.ts"],
        }),
        project("postgres", {
          include: ["test/{integration,postgres}/**/*.test.ts"],
          globalSetup: ["test/support/setup/postgres.ts"],
          env: { TEST_STORE: "postgres" },
        }),
        project("browser", {
          include: ["test/browser/**/*.test.ts"],
          exclude: all ? [] : secondLooks,
          globalSetup: ["test/support/setup/embedded.ts", "test/support/setup/dashboard.ts"],
        }),
      ],
    },
  };
});
