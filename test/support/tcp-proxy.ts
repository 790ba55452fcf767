import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onCleanUp } from "./cleanup";

/** Stands between Berth and its database, as a network that the test can break. */
export async function startDatabaseProxy(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const port = Number(url.port);
  const links = new Set<{ client: Socket; upstream: Socket; listens: boolean }>();
  let refusing = false;

  const server = createServer({ noDelay: true }, (client) => {
    if (refusing) return client.resetAndDestroy();
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    const link = { client, upstream, listens: false };
    links.add(link);
    // The greeting may come after a request for TLS, which is eight bytes.
    client.on("data", function read(greeting: Buffer) {
      link.listens = greeting.includes("berth-listen");
      if (greeting.length > 8) client.off("data", read);
    });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on("error", () => {}).on("close", () => links.delete(link) && to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  url.port = String(server.address().port);

  const cut = () => links.forEach(({ client }) => client.resetAndDestroy());
  onCleanUp(() => {
    server.close();
    cut();
  });
  const listening = () => [...links].filter(({ listens }) => listens);
  return {
    url: url.href,
    cut,
    /** Cuts every connection, and takes no new one until `restore`. */
    refuse() {
      refusing = true;
      cut();
    },
    restore: () => void (refusing = false),
    listening,
    /** The LISTEN connections stay open, but nothing comes down them any more. */
    silenceListeners: () => listening().forEach(({ client, upstream }) => upstream.unpipe(client).resume()),
  };
}
