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

const oneWayImports = layers.map((folders, index) => {
  const above = layers.slice(index + 1).flat();
  const patterns = [
    { regex: "^\\.\\./(.*/)?(app|lib|server)/", message: "Import from another top folder with @/." },
    ...above.map((folder) => ({
      regex: `^@/${folder}(/|$)|^(\\.\\./)+${folder.replace("server/", "")}(/|$)`,
      message: `Imports point one way, and ${folder} is above this folder.`,
    })),
  ];
  if (index === 0) patterns.push({ regex: "^node:", message: "lib/ must run in a browser." });
  return {
    files: folders.map((folder) => `${folder}/**`),
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
});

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
    languageOptions: { parserOptions: { projectService: true } },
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
