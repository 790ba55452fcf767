import { randomInt } from "node:crypto";
import { createServer } from "node:net";

/** Each test worker goes round a thousand ports of its own, so that two are never given one that is not yet in use. */
const lowest = 11_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 21) * 1000;
let turn = randomInt(1000);

/**
 * A port that nothing listens on. It is below the range that the system hands out, so that no
 * outgoing connection takes it before its server has started, or while that server restarts.
 */
export async function freePort(): Promise<number> {
  const port = lowest + (turn++ % 1000);
  const server = createServer();
  const free = await new Promise((resolve) => {
    server.once("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
  return free ? port : freePort();
}
