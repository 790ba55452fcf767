import { smallBytes, type Release } from "../core/byte-budget";
import { startDeadline } from "../core/deadline";
import { BerthError } from "../core/errors";
import type { Tenant } from "../core/fair-share";
import type { Caller } from "./auth/authenticator";
import type { CallerDeps } from "./deps";

type Sender = Pick<Caller, "keyId" | "agent">;

export const tenantOf = ({ keyId, agent }: Sender): Tenant => ({ keyId, workspaceId: agent.workspaceId });

/** What one call holds of the replica's bytes in flight: its request until that is stored, then each reply until it is sent. */
export class InFlight {
  private held: Release[] = [];

  get isLarge(): boolean {
    return this.held.length > 0;
  }

  add(release: Release): void {
    this.held.push(release);
  }

  release(): void {
    for (const release of this.held.splice(0)) release();
  }

  /** Waits for room for a request, for half of the time in which that has to arrive. */
  async admit(
    { config, requestBytes, ensureRoom }: CallerDeps,
    caller: Sender,
    bytes: number,
  ): Promise<void> {
    if (bytes < smallBytes) return;
    // Only a send is this large.
    ensureRoom(bytes);
    const { signal, clear } = startDeadline(config.BERTH_MAX_REQUEST_SECONDS * 500);
    try {
      this.add(await requestBytes.take(tenantOf(caller), bytes, signal));
    } catch {
      const message = "Too many large requests are under way (BERTH_MAX_BYTES_IN_FLIGHT). Try again shortly.";
      throw new BerthError("rate-limited", message, { retryAfterSeconds: 5 });
    } finally {
      clear();
    }
  }
}
