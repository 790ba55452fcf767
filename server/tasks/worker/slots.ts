import { LRUCache } from "lru-cache";
import { slotsToLeave, type Tenant } from "../../core/fair-share";

/** Who has how many of a replica's slots. */
export class Slots {
  used = 0;
  /** By the id of a workspace or a key. */
  private readonly held = new Map<string, number>();
  private readonly lastServed = new LRUCache<string, number>({ max: 10_000 });
  private served = 0;

  constructor(readonly limit: number) {}

  mayTake({ workspaceId, keyId }: Tenant): boolean {
    return this.limit - this.used > slotsToLeave(this.limit, this.heldBy(workspaceId), this.heldBy(keyId));
  }

  take(tenant: Tenant): void {
    this.count(tenant, 1);
    this.served++;
    this.lastServed.set(tenant.workspaceId, this.served).set(tenant.keyId, this.served);
  }

  release(tenant: Tenant): void {
    this.count(tenant, -1);
  }

  /** Below zero if the first should be served first. Workspaces take turns, and then the keys within one. */
  compare(one: Tenant, other: Tenant): number {
    const by = (a: string, b: string) =>
      this.heldBy(a) - this.heldBy(b) || (this.lastServed.peek(a) ?? 0) - (this.lastServed.peek(b) ?? 0);
    return by(one.workspaceId, other.workspaceId) || by(one.keyId, other.keyId);
  }

  private heldBy(id: string): number {
    return this.held.get(id) ?? 0;
  }

  private count({ workspaceId, keyId }: Tenant, change: number): void {
    this.used += change;
    for (const id of [workspaceId, keyId]) {
      const count = this.heldBy(id) + change;
      if (count > 0) this.held.set(id, count);
      else this.held.delete(id);
    }
  }
}
