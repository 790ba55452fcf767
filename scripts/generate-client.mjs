// Generates the Prisma client. Naming any existing file as the schema engine keeps Prisma from
// downloading one: `generate` never runs it.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

execFileSync(
  process.execPath,
  [createRequire(import.meta.url).resolve("prisma/build/index.js"), "generate"],
  {
    stdio: ["ignore", "ignore", "inherit"],
    env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" },
  },
);
