import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { licensesOf } from "./licenses.mjs";
import { mustRun, root, whenStale } from "./steps.mjs";

export const serverBundle = join(root, "dist/berth.js");

const moduleApi = "server/runtimes/module/api.ts";
const moduleThread = "server/cli/connect/module-thread.ts";
const documentReader = "server/runtimes/files/reader/main.ts";

/** The path of a file in an installed package. */
export const installed = (path) => join(root, "node_modules", path);

export const generateClient = () =>
  whenStale(
    {
      title: "Generating the database client",
      inputs: ["prisma/schema", "package-lock.json"],
      output: "server/core/generated",
    },
    () => mustRun(process.execPath, ["scripts/generate-client.mjs"]),
  );

export const buildEmptyStore = () =>
  whenStale(
    {
      title: "Making an empty database",
      inputs: ["scripts/make-empty-store.mjs", "package-lock.json"],
      output: "prisma/empty-store",
    },
    // Optimising its WebAssembly would take longer than the work does.
    () =>
      mustRun(process.execPath, [
        "--liftoff-only",
        "scripts/make-empty-store.mjs",
        "prisma/empty-store/store.zip",
      ]),
  );

/** esbuild's options for the chat page. It is written for React, and runs on Preact, which is a tenth of the size. */
export const chatPage = {
  absWorkingDir: root,
  entryPoints: ["app/_chat/chat.css", { in: "app/_chat/main.tsx", out: "chat" }],
  outdir: "dist/chat",
  alias: { react: "preact/compat", "react-dom": "preact/compat" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
};

export const buildServer = () =>
  whenStale(
    {
      title: "Building the server",
      inputs: [
        "server",
        "lib",
        "app/_chat",
        "app/_content/markdown.tsx",
        "scripts/lib/build.mjs",
        "package.json",
        "package-lock.json",
      ],
      output: "dist",
    },
    async () => {
      const esbuild = await import("esbuild");
      const manifest = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
      await rm(join(root, "dist"), { recursive: true, force: true });
      const { metafile } = await esbuild.build({
        absWorkingDir: root,
        entryPoints: {
          berth: "server/main.ts",
          module: moduleApi,
          "module-thread": moduleThread,
          "document-reader": documentReader,
        },
        outdir: "dist",
        bundle: true,
        // Each command loads only what it uses.
        splitting: true,
        // All other packages are bundled, so that a start has few files to find, and an install only what is used.
        external: Object.keys(manifest.dependencies),
        // For the packages that are CommonJS.
        banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
        metafile: true,
        platform: "node",
        format: "esm",
        target: "node20",
      });
      await esbuild.build(chatPage);
      await writeFile(join(root, "dist/LICENSES.txt"), licensesOf(Object.keys(metafile.inputs)));
      // All that is needed of a package of 70 MB: without them, PDFs lose their Chinese and Japanese text.
      await cp(installed("pdfjs-dist/cmaps"), join(root, "dist/cmaps"), { recursive: true });
      // Its helper process would otherwise live as long as the server that `npm start` goes on to run.
      await esbuild.stop();
    },
  );

/** The types of `berth-a2a/module`, in one file that needs none of this project's path aliases. */
export const buildTypes = () =>
  whenStale({ title: "Writing the types", inputs: ["dist/.stamp"], output: "dist/types" }, async () => {
    const { generateDtsBundle } = await import("dts-bundle-generator");
    const [types] = generateDtsBundle([
      { filePath: join(root, moduleApi), output: { noBanner: true, exportReferencedTypes: false } },
    ]);
    await mkdir(join(root, "dist/types"), { recursive: true });
    await writeFile(join(root, "dist/types/module.d.ts"), types);
  });

export const buildDashboard = () =>
  whenStale(
    {
      title: "Building the dashboard",
      inputs: [
        "app",
        "lib",
        "server/host/published.ts",
        "next.config.ts",
        "postcss.config.mjs",
        "package-lock.json",
      ],
      output: ".next",
    },
    // Pages must import no package that Next.js leaves external: Turbopack would link to it by a path of this checkout.
    () =>
      mustRun(process.execPath, [installed("next/dist/bin/next"), "build"], {
        env: { NODE_ENV: "production" },
      }),
  );

export async function buildAll() {
  await Promise.all([generateClient().then(buildServer), buildEmptyStore(), buildDashboard()]);
}
