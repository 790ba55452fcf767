import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OperatorError } from "@/server/core/errors";
import { loadModules } from "@/server/runtimes/module/load-modules";
import { tempDir } from "@/test/support/cleanup";

function load(files: Record<string, string>) {
  const folder = tempDir();
  for (const [name, source] of Object.entries(files)) writeFileSync(join(folder, name), source);
  return loadModules(folder);
}

const body = `{ description: "Fine.", *run() {} }`;
const importing = `import { defineModule } from "berth-a2a/module";\r\nexport default defineModule(${body});`;

test("each script of the folder is a module, and helpers and other files are passed over", async () => {
  const modules = await load({
    "Typed.ts": `\ufeffimport { word } from "./_words";\r\nconst _: string = word;\r\n${importing}`,
    "modern.mjs": importing,
    "common.cjs": `module.exports = ${body};`,
    "_words.ts": `export const word = "";`,
    "types.d.ts": "",
    "typed.test.ts": "",
    "README.md": "",
  });
  expect([...modules.keys()].slice(2)).toEqual(["typed", "common", "modern"]);
});

test.each([
  ["broken.ts", "export default {", /broken\.ts cannot be loaded/],
  ["throws.js", `throw new Error("No\\nlicence")`, /throws\.js cannot be loaded: No licence$/],
  ["late.ts", `type Line = 1;\n\nnull.length;`, /^late\.ts:3: The module/],
  ["idle.js", `export default { description: "" }`, /run: Must be a generator function/],
  ["echo.ts", importing, /already a module named echo/],
])("%s stops the start with one line", async (name, source, line) => {
  const error = await load({ [name]: source }).catch((error) => error);
  expect(error).toBeInstanceOf(OperatorError);
  expect(error.message).toMatch(line);
  expect(error.message).not.toContain("\n");
});

test.each(["word-count", "announce"])("the manual shows the example %s as it is", (name) => {
  expect(readFileSync("docs/modules.md", "utf8")).toContain(
    readFileSync(`examples/modules/${name}.ts`, "utf8"),
  );
});

test("a folder that is not there is named by its setting", async () => {
  await expect(loadModules(join(tempDir(), "missing"))).rejects.toThrow("BERTH_MODULES_DIR cannot be read");
});
