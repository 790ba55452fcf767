import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./steps.mjs";

const packageOf = (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [];

function noticeOf(folder) {
  const read = (file) => readFileSync(join(root, folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`== ${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
}

/** The terms of each package that one of a bundle's files comes from. */
export const licensesOf = (files) => [...new Set(files.flatMap(packageOf))].sort().map(noticeOf).join("\n\n");
