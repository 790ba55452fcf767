import { mustRun, whenStale } from "./steps.mjs";

/** The build tools are development dependencies, which npm leaves out under NODE_ENV=production unless told. */
export const install = () =>
  whenStale({ title: "Installing packages", inputs: ["package-lock.json"], output: "node_modules" }, () =>
    mustRun(
      "npm",
      [
        "install",
        "--include=dev",
        "--ignore-scripts",
        "--no-save",
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
      ],
      {
        shell: process.platform === "win32",
      },
    ),
  );
