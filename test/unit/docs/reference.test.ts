import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { settings } from "@/server/core/settings";

const read = (path: string) => readFileSync(path, "utf8");
const pages = [".", "docs"].flatMap((folder) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : [])),
);

const rows = [...read("docs/settings.md").matchAll(/^\| `(\w+)` +\| (.*?) +\|/gm)];

test("the settings page has a row for every setting, and for nothing else", () => {
  expect(rows.map(([, name]) => name).sort()).toEqual(Object.keys(settings.shape).sort());
});

test("it gives each setting's real default", () => {
  const defaults = settings.parse({});
  const fixed = rows.filter(([, name]) => ["string", "number", "boolean"].includes(typeof defaults[name]));
  const documented = Object.fromEntries(fixed.map(([, name, value]) => [name, value.replaceAll("`", "")]));
  expect(settings.parse(documented)).toEqual(defaults);
});

test.each(pages)("%s names only settings and scripts that exist", (page) => {
  // An example may read variables of its own.
  const code =
    read(page)
      .match(/```[^]*?```/g)
      ?.join() ?? "";
  const ofExamples = code.match(/\bBERTH_\w+\b(?!=)/g) ?? [];
  const known = [
    ...Object.keys(settings.shape),
    "BERTH_KEY",
    "BERTH_URL",
    "BERTH_TOKEN",
    "BERTH_CONNECTOR_TOKEN",
    "BERTH_CARD_TOKEN",
    "BERTH_NEW_SECRET",
    ...ofExamples,
  ];
  const variables = read(page).match(/\bBERTH_[A-Z0-9_]*[A-Z0-9]\b/g) ?? [];
  expect(variables.filter((name) => !known.includes(name))).toEqual([]);

  const { scripts } = JSON.parse(read("package.json"));
  const run = [...read(page).matchAll(/npm run ([\w:]+)/g)].map(([, name]) => name);
  expect(run.filter((name) => !(name in scripts))).toEqual([]);
});

test.each(pages)("%s links only to files and headings that exist", (page) => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)].filter(
    ([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
