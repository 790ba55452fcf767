import { buildDashboard } from "@/scripts/lib/build.mjs";

export async function setup() {
  await buildDashboard();
}
