import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

/** The responses that are still open, so that a stop can let them finish. */
export class Traffic {
  draining = false;
  private readonly open = new Set<ServerResponse>();

  add(response: ServerResponse): void {
    this.open.add(response);
    if (this.draining) response.shouldKeepAlive = false;
  }

  remove(response: ServerResponse): void {
    this.open.delete(response);
  }

  /** From now on each connection closes after its answer, so that callers move to another replica. */
  drain(): void {
    this.draining = true;
    for (const response of this.open) response.shouldKeepAlive = false;
  }

  /** Streams do not count: some never end, and all can be picked up elsewhere. */
  untilAnswered = (deadline: number) => this.until((response) => response.headersSent, deadline);

  untilClosed = (deadline: number) => this.until(() => false, deadline);

  private async until(isDone: (response: ServerResponse) => boolean, deadline: number): Promise<void> {
    while (Date.now() < deadline && ![...this.open].every(isDone)) await sleep(20);
  }
}
