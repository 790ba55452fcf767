import { readdirSync } from "node:fs";
import { join, parse } from "node:path";
import contractReview from "@/server/runtimes/module/contract-review/contract-review";
import echo from "@/server/runtimes/module/echo";
import { loadModule } from "@/server/runtimes/module/load-module";
import { programOf, startConnector } from "./connector";
import { host } from "./hosting";
import type { Owner } from "./owner";

/** Where a module can run. It must behave alike in both. */
export const homes = ["the server", "a connector"] as const;

const loaded = new Map<string, ReturnType<typeof loadModule>>();

async function findProgram(name: string, folder: string) {
  const builtIn = { echo, "contract-review": contractReview }[name];
  if (builtIn) return programOf(builtIn);
  const file = join(
    folder,
    readdirSync(folder).find((each) => parse(each).name === name.toLowerCase()),
  );
  if (!loaded.has(file)) loaded.set(file, loadModule(file));
  return programOf((await loaded.get(file)).module, "test", file);
}

/** `host`, for the modules of this Berth in one of their homes. */
export const hostIn = (home: (typeof homes)[number], berth: { url: string; settings }): typeof host =>
  home === "the server"
    ? host
    : async (owner: Owner, { name, options }, ...fields) => {
        const hosted = await host(owner, { kind: "connected", options }, ...fields);
        const { token } = await owner.api.createConnectorToken({ params: hosted.agent, body: { name } });
        await startConnector(berth.url, token, await findProgram(name, berth.settings.BERTH_MODULES_DIR));
        return hosted;
      };
