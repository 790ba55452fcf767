import type { Tenant } from "./fair-share";

/** Anything smaller is not counted, and so never waits. */
export const smallBytes = 256 * 1024;

export type Release = () => void;

const nothingHeld: Release = () => {};

/**
 * Bounds the bytes that a replica holds at once. A key may have half of them and a workspace three quarters,
 * so others find room. Whoever holds nothing may pass those shares with one item, so that any size gets its turn.
 */
export class ByteBudget {
  private used = 0;
  /** By the id of a workspace or a key. */
  private readonly held = new Map<string, number>();
  private readonly waiting = new Set<{ tenant: Tenant; bytes: number; admit(): void }>();

  constructor(private readonly limit: number) {}

  /** Waits for room, in order within a key. Throws the signal's reason if that aborts first. */
  async take(tenant: Tenant, bytes: number, signal?: AbortSignal): Promise<Release> {
    if (bytes < smallBytes) return nothingHeld;
    signal?.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const giveUp = () => {
        this.waiting.delete(waiter);
        reject(signal?.reason);
        this.admit();
      };
      const admit = () => {
        signal?.removeEventListener("abort", giveUp);
        resolve();
      };
      const waiter = { tenant, bytes, admit };
      signal?.addEventListener("abort", giveUp);
      this.waiting.add(waiter);
      this.admit();
    });
    return () => {
      this.count(tenant, -bytes);
      bytes = 0;
      this.admit();
    };
  }

  private fits({ workspaceId, keyId }: Tenant, bytes: number): boolean {
    const [ofWorkspace = 0, ofKey = 0] = [this.held.get(workspaceId), this.held.get(keyId)];
    if (ofWorkspace === 0) return this.used < this.limit;
    return (
      this.used + bytes <= this.limit &&
      ofWorkspace + bytes <= this.limit * 0.75 &&
      (ofKey === 0 || ofKey + bytes <= this.limit / 2)
    );
  }

  /** Those who hold nothing go first. */
  private admit(): void {
    for (const idleOnly of [true, false]) {
      const passedOver = new Set<string>();
      for (const waiter of this.waiting) {
        const { tenant, bytes } = waiter;
        if (
          passedOver.has(tenant.keyId) ||
          (idleOnly && this.held.has(tenant.keyId)) ||
          !this.fits(tenant, bytes)
        ) {
          passedOver.add(tenant.keyId);
          continue;
        }
        this.waiting.delete(waiter);
        this.count(tenant, bytes);
        waiter.admit();
      }
    }
  }

  private count({ workspaceId, keyId }: Tenant, bytes: number): void {
    this.used += bytes;
    for (const id of [workspaceId, keyId]) {
      const sum = (this.held.get(id) ?? 0) + bytes;
      if (sum > 0) this.held.set(id, sum);
      else this.held.delete(id);
    }
  }
}
