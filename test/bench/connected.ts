import { dirname } from "node:path";
import { spawnBerth } from "../support/berth";
import { moduleFile, spawnConnector } from "../support/connector";
import { prices } from "../support/model-agent";
import { signUp } from "../support/owner";
import { newPostgresStore } from "../support/stores";
import { target } from "./load";
import { compare, conclude, figure, latencyOf, rateOf } from "./measure";

const parrot = `export default {
  description: "Says it back.",
  *run({ parts }) { yield { type: "text", text: parts[0].text }; },
};`;

/** One module's file, in the server and in a connector, on the same Berth. */
export async function connected(postgresUrl: string) {
  const file = await moduleFile(parrot, "parrot.mjs");
  const berth = await spawnBerth({
    ...(await newPostgresStore(postgresUrl)),
    BERTH_MODULES_DIR: dirname(file),
  });
  const owner = await signUp(berth.url);

  async function sideOf(runtime) {
    const agent = await owner.createAgent({ runtime, priceMicroUsd: { perTask: prices.perTask } });
    const { key } = await owner.issueKey(agent.id, { budgetMicroUsd: 1e15, requestsPerMinute: 1_000_000 });
    return { agent, ...target(`${berth.url}/api/a2a/rpc`, key) };
  }
  const sides = {
    "In the server": await sideOf({ kind: "module", name: "parrot" }),
    Connected: await sideOf({ kind: "connected" }),
  };
  const { token } = await owner.api.createConnectorToken({
    params: sides.Connected.agent,
    body: { name: "Bench" },
  });
  await spawnConnector(berth.url, token, [file]);

  const title = "Blocking SendMessage to a module, 32 connections, tasks a second";
  const rates = await compare(title, sides, (side) => rateOf(side.echo));
  conclude(`${figure(rates.Connected / rates["In the server"])}× the rate`);
  const times = await compare("The same, one connection, median ms", sides, (side) => latencyOf(side.echo));
  conclude(`${figure(times.Connected - times["In the server"])} ms added`);
}
