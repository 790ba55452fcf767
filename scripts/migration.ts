// `npm run migration -- NAME` writes the migration that takes the existing ones to the schema.
// `npm run migration -- --check` fails if there is one to write.
//
// It uses Prisma's WebAssembly schema engine on PGlite, so it needs no download and no database.
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { PGlite } from "@electric-sql/pglite";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import type { SchemaEngine } from "@prisma/schema-engine-wasm";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { readMigrations } from "@/server/core/migrate";

async function loadEngine(): Promise<typeof SchemaEngine> {
  // The package's own entry imports its .wasm file in a way that only bundlers understand.
  const glueUrl = import.meta.resolve("@prisma/schema-engine-wasm/schema_engine_bg");
  const glue = await import(glueUrl);
  const bytes = await readFile(new URL("schema_engine_bg.wasm", glueUrl));
  const { instance } = await WebAssembly.instantiate(bytes, { "./schema_engine_bg.js": glue });
  glue.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
  return glue.SchemaEngine;
}

async function missingSql(): Promise<string | null> {
  const paths = (await readdir("prisma/schema")).map((name) => `prisma/schema/${name}`);
  const files = await Promise.all(
    paths.map(async (path) => ({ path, content: await readFile(path, "utf8") })),
  );

  const store = new PGlite();
  for (const { sql } of await readMigrations()) await store.exec(sql);

  const engine = await (
    await loadEngine()
  ).new(
    { datamodels: files.map(({ path, content }) => [path, content]) },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(store)),
  );
  const { exitCode, stdout } = await engine.diff({
    from: { tag: "schemaDatasource", files, configDir: "prisma" },
    to: { tag: "schemaDatamodel", files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  await store.close();
  return exitCode === 0 ? null : stdout;
}

const [name = ""] = process.argv.slice(2);
if (!/^(--check|\w+)$/.test(name)) {
  console.error("Usage: npm run migration -- NAME | --check");
  process.exit(2);
}

const sql = await missingSql();
if (sql === null) {
  console.log("The migrations match the schema.");
} else if (name === "--check") {
  console.error(`The migrations lag behind the schema. Run \`npm run migration -- NAME\` to add:\n\n${sql}`);
  process.exitCode = 1;
} else {
  const folder = `prisma/migrations/${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}_${name}`;
  await mkdir(folder);
  await writeFile(`${folder}/migration.sql`, sql);
  console.log(`Wrote ${folder}/migration.sql`);
}
