import { buildServer } from "@/scripts/lib/build.mjs";
import { embeddedTemplate } from "../stores";

/** Done once here, so that test files do not race to do it. */
export async function setup() {
  await buildServer();
  await embeddedTemplate();
}
