import { newEmbeddedStore, newPostgresStore } from "../support/stores";
import { compare, conclude, figure, latencyOf, rateOf } from "./measure";
import { startBerthSide, startDbos, startPeer, startReleaseSide } from "./sides";

export async function calls(postgresUrl: string) {
  const sides = {
    Berth: await startBerthSide(await newPostgresStore(postgresUrl)),
    "Berth 0.1.0": await startReleaseSide(await newPostgresStore(postgresUrl)),
    "SDK on PostgreSQL": await startPeer({ postgresUrl }),
    "SDK in memory": await startPeer({}),
    "Berth, embedded": await startBerthSide(await newEmbeddedStore()),
  };
  const senders = { ...sides, DBOS: await startDbos(postgresUrl) };
  const against = (medians) =>
    conclude(
      ["Berth 0.1.0", "SDK on PostgreSQL", "SDK in memory", "DBOS"]
        .filter((peer) => peer in medians)
        .map((peer) => `${figure(medians.Berth / medians[peer])}× ${peer}`)
        .join(", "),
    );

  against(
    await compare("Blocking SendMessage to echo, 32 connections, tasks a second", senders, (side) =>
      rateOf(side.echo),
    ),
  );
  against(await compare("The same, one connection, median ms", senders, (side) => latencyOf(side.echo)));

  const ids = new Map();
  for (const side of Object.values(sides))
    ids.set(side, await Promise.all(Array.from({ length: 200 }, side.echo)));
  let turn = 0;
  const getRate = (side) => rateOf(() => side.get(ids.get(side)[turn++ % 200]));
  against(await compare("GetTask, 32 connections, calls a second", sides, getRate));
}
