/** Makes the README's picture: `npx tsx test/browser/screenshot.ts` */
import { buildAll } from "@/scripts/lib/build.mjs";
import { cleanUp } from "@/test/support/berth";
import { signUp } from "@/test/support/owner";
import { sees, settled, startDashboard } from "./support/browser";
import { fillWorkspace } from "./support/demo";

await buildAll();
try {
  const dashboard = await startDashboard();
  const owner = await signUp(dashboard.url, { email: "you@example.com" });
  const { tasks } = await fillWorkspace(owner);
  const viewport = { width: 1360, height: 1040 };
  const page = await dashboard.open(`/tasks/${tasks.refund.id}`, owner, { viewport, deviceScaleFactor: 1.5 });
  await settled(page);
  await sees(page, "In this context");
  await page.screenshot({ path: "docs/images/task.png" });
} finally {
  await cleanUp();
}
