/** Every way in as it is deployed at its most roundabout: through nginx, Next.js's rewrite, and its route file. */
import { beforeAll, describe } from "vitest";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { exchanges, rules } from "@/test/integration/ways/behaviour";
import { drivers } from "@/test/integration/ways/driver";
import { freePort, spawnBerth } from "@/test/support/berth";
import { fullMatrix } from "@/test/support/matrix";
import { startNginx } from "@/test/support/nginx";
import { protocolSettings, scriptedAgent, type Scripted } from "@/test/support/protocol/scripted";

let scripted: Scripted;

beforeAll(async () => {
  const PORT = await freePort();
  // Where there is no nginx, the rest is still worth testing.
  const port = findProgram("nginx") ? await freePort() : PORT;
  const berth = await spawnBerth({
    ...(await protocolSettings()),
    PORT,
    BERTH_GRPC_PORT: 0,
    BERTH_A2A_URL: `http://127.0.0.1:${port}/share/api/a2a`,
    BERTH_DASHBOARD: "on",
    BERTH_DIRECT_ROUTES: "off",
  });
  if (port !== PORT) await startNginx({ port, berthPort: PORT });
  scripted = await scriptedAgent(berth.url);
  return () => berth.kill("SIGKILL");
});

describe.each(drivers)("by $name, at /share/api", (driver) => {
  exchanges(driver, () => scripted);
  if (fullMatrix) rules(driver, () => scripted);
});
