import { posix, relative, sep } from "node:path";
import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

/** From the bottom up. A folder may import its own layer and those before it. */
const layers = [
  ["lib"],
  ["server/core"],
  ["server/accounts", "server/billing", "server/files", "server/signing", "server/wire"],
  ["server/agents"],
  ["server/customers", "server/keys"],
  ["server/tasks"],
  ["server/push", "server/runtimes"],
  ["server/alerts", "server/callers"],
  [
    "server/a2a",
    "server/connect",
    "server/api",
    "server/backup",
    "server/cases",
    "server/mcp",
    "server/chat",
    "server/openai",
    "server/telemetry",
    "server/triggers",
  ],
  ["server/host"],
  ["server/cli", "server/main", "app"],
];

const layerOf = (path) =>
  layers.findIndex((folders) => folders.some((folder) => new RegExp(`^${folder}(/|\\.|$)`).test(path)));

const topOf = (path) => path.split("/")[0];

/** What is wrong with the import, if anything. `file` is a path from the project's folder. */
function faultOf(file, source) {
  if (source.startsWith("node:") && topOf(file) === "lib") return "lib/ must run in a browser.";
  if (!/^(\.|@\/)/.test(source)) return undefined;
  const isRelative = source.startsWith(".");
  const target = isRelative ? posix.join(posix.dirname(file), source) : source.slice(2);
  if (layerOf(target) > layerOf(file)) return `Imports point one way, and ${target} is above this folder.`;
  if (isRelative && layerOf(target) >= 0 && topOf(target) !== topOf(file))
    return "Import from another top folder with @/.";
}

const checkImports = {
  create: (context) => ({
    ":matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration) > Literal.source"(
      node,
    ) {
      const file = relative(import.meta.dirname, context.filename).replaceAll(sep, "/");
      const message = faultOf(file, node.value);
      if (message) context.report({ node, message });
    },
  }),
};

const oneWayImports = {
  files: ["{app,lib,server}/**"],
  plugins: { berth: { rules: { layers: checkImports } } },
  rules: { "berth/layers": "error" },
};

const taskTables =
  "/\\b(FROM|JOIN|INTO|UPDATE)\\s+.?(tasks|task_events|task_counts|sends|recoveries|passages|tallies)\\b/";
const taskModels = "/^(task|taskEvent|taskCount|send|recovery|passage|tally)$/";
const queries = "/^(find|count|group|aggregate|create|update|upsert|delete)/";

const onlyTheEngineQueriesTasks = {
  files: ["{app,server}/**"],
  ignores: ["server/tasks/**"],
  rules: {
    "no-restricted-syntax": [
      "error",
      ...[
        `TemplateElement[value.raw=${taskTables}]`,
        `Literal[value=${taskTables}]`,
        `MemberExpression[object.property.name=${taskModels}][property.name=${queries}]`,
      ].map((selector) => ({ selector, message: "Only server/tasks/ queries the task tables." })),
    ],
  },
};

export default defineConfig(
  globalIgnores([".next", "dist", ".berth", "server/core/generated", "next-env.d.ts", "**/.venv"]),
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      eqeqeq: ["error", "smart"],
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  {
    files: ["{app,lib,server}/**/*.{ts,tsx}"],
    languageOptions: { parserOptions: { project: true } },
    rules: {
      "@typescript-eslint/await-thenable": "error",
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  { files: ["app/**/*.{ts,tsx}"], extends: [reactHooks.configs.flat.recommended] },
  oneWayImports,
  onlyTheEngineQueriesTasks,
);
