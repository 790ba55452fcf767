import { beforeAll } from "vitest";
import { freePort, startBerth } from "@/test/support/berth";
import { behaviourSuite } from "@/test/support/protocol/behaviour";
import { foreignEqualsMissing } from "@/test/support/protocol/foreign";
import { protocolSettings, scriptedAgent, type Scripted } from "@/test/support/protocol/scripted";

let scripted: Scripted;

// The other files call /api/a2a itself, so this one goes by way of the gateway's prefix.
beforeAll(async () => {
  const PORT = await freePort();
  const BERTH_A2A_URL = `http://127.0.0.1:${PORT}/share/api/a2a`;
  scripted = await scriptedAgent(
    (await startBerth({ ...(await protocolSettings()), PORT, BERTH_A2A_URL })).url,
  );
});

behaviourSuite(() => scripted);
foreignEqualsMissing(() => scripted);
