import { setMaxListeners } from "node:events";
import type { Core } from "../core/core";
import { startLoop, type Loop } from "../core/loop";
import { renewLeases, type Lease, type Outbox } from "./leases";

/** How long a shutdown waits for requests that are under way. */
const graceMs = 2000;

interface Sending<Claim> {
  name: string;
  outbox: Outbox;
  slots: number;
  everyMs: number;
  claim(free: number, leaseSeconds: number): Promise<Claim[]>;
  /** It lets go of its claim. If it throws, the lease runs out. */
  deliver(claim: Claim, signal: AbortSignal): Promise<unknown>;
}

/** Claims what is due in an outbox, and keeps each lease for as long as its delivery takes. */
export function startSender<Claim extends Lease>({ db, log, config }: Core, sending: Sending<Claim>): Loop {
  const { name, outbox, slots, everyMs } = sending;
  const leaseSeconds = config.BERTH_LEASE_SECONDS;
  const running = new Map<Claim, Promise<void>>();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  async function run(claim: Claim): Promise<void> {
    await sending
      .deliver(claim, stopping.signal)
      .catch((err) =>
        log.error({ err, outbox, id: claim.id }, "A delivery broke off, and resumes when its lease is over"),
      );
    running.delete(claim);
    claiming.wake();
  }

  const claiming = startLoop({ name, everyMs, log }, async () => {
    if (running.size >= slots) return;
    for (const claim of await sending.claim(slots - running.size, leaseSeconds))
      running.set(claim, run(claim));
  });
  const renewing = startLoop(
    { name: `${name}-leases`, everyMs: (leaseSeconds * 1000) / 3, log },
    async () => {
      if (running.size > 0) await renewLeases(db, outbox, [...running.keys()], leaseSeconds);
    },
  );

  return {
    wake: claiming.wake,
    async stop() {
      await claiming.stop();
      const grace = setTimeout(() => stopping.abort(new Error("Berth was shutting down.")), graceMs);
      await Promise.all(running.values());
      clearTimeout(grace);
      await renewing.stop();
    },
  };
}
