/** Items from any number of senders to one reader, in order. */
export class Channel<Item> implements AsyncIterable<Item> {
  isClosed = false;
  private readonly waiting: { item: Item; taken(): void }[] = [];
  private wake: (() => void) | undefined;

  /** Resolves when the reader has come back for the next item, or has left. */
  send(item: Item): Promise<void> {
    if (this.isClosed) return Promise.resolve();
    return new Promise((taken) => {
      this.waiting.push({ item, taken });
      this.wake?.();
    });
  }

  /** What has been sent is still read. */
  close(): void {
    this.isClosed = true;
    this.wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    try {
      while (this.waiting.length > 0 || !this.isClosed) {
        const [next] = this.waiting;
        if (!next) await new Promise<void>((wake) => (this.wake = wake));
        else {
          yield next.item;
          this.waiting.shift()?.taken();
        }
      }
    } finally {
      this.isClosed = true;
      for (const { taken } of this.waiting.splice(0)) taken();
    }
  }
}
