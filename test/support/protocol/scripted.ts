import { join } from "node:path";
import { signUp } from "../owner";
import { freePort } from "../ports";
import { startReceiver } from "../receiver";

/** Settings for a Berth with the scripted modules and all four bindings. */
export const protocolSettings = async () => ({
  BERTH_MODULES_DIR: join(import.meta.dirname, "modules"),
  BERTH_GRPC_PORT: await freePort(),
});

/** An owner with a scripted agent, and ways to get keys to it or to a variant of it. */
export async function scriptedAgent(url: string) {
  const owner = await signUp(url);
  const create = (overrides = {}) =>
    owner.createAgent({ name: "Scripted", runtime: { kind: "module", name: "scripted" }, ...overrides });
  const agent = await create({ priceMicroUsd: { perTask: 100 } });
  return {
    owner,
    agent,
    create,
    newKey: (overrides = {}) => owner.issueKey(agent.id, overrides),
    keyToVariant: async (overrides: object, key = {}) => owner.issueKey((await create(overrides)).id, key),
  };
}

export type Scripted = Awaited<ReturnType<typeof scriptedAgent>>;

/** Sending `text` makes the scripted agent say "Hello", wait until the gate opens, and add " world". */
export async function createGate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const { url } = await startReceiver(() => opened.then(() => 204));
  return { text: `/hold ${url}`, open };
}

/** Reads events up to and including the first that passes the test, and leaves the stream open. */
export async function readUntil<Event>(events: AsyncIterator<Event>, reached: (event: Event) => unknown) {
  const seen: Event[] = [];
  for (;;) {
    const { done, value } = await events.next();
    if (done) throw new Error(`The stream ended early, after ${JSON.stringify(seen)}`);
    seen.push(value);
    if (reached(value)) return seen;
  }
}

/** The state that a 1.0 event tells of, without its prefix. */
export const stateOf = (event): string | undefined =>
  (event.task ?? event.statusUpdate ?? event).status?.state.replace("TASK_STATE_", "");
