import { isDatabaseAway, isDeadlock } from "./database-errors";

interface Waiting<In, Out> {
  item: In;
  resolve(result: Out): void;
  reject(error: unknown): void;
}

/**
 * Turns a statement over a list into a function of one item. Calls that arrive while a statement is
 * under way share the next one, so there is no timer, and a lone call waits for nothing.
 *
 * `run` must be atomic and return a result per item, in order. When it fails, the list is halved until
 * the item at fault stands alone. A batch stops growing once its items weigh `capacity`.
 */
export function batched<In, Out>(
  run: (items: In[]) => Promise<Out[]>,
  { capacity, weigh = () => 1 }: { capacity: number; weigh?: (item: In) => number },
): (item: In) => Promise<Out> {
  const queue: Waiting<In, Out>[] = [];
  let running = false;

  function takeBatch(): Waiting<In, Out>[] {
    let weight = 0;
    const last = queue.findIndex(({ item }) => (weight += weigh(item)) >= capacity);
    return queue.splice(0, last === -1 ? queue.length : last + 1);
  }

  async function runBatch(batch: Waiting<In, Out>[]): Promise<void> {
    try {
      const results = await run(batch.map(({ item }) => item));
      // The next batch is sent first, so that the database works on it while these callers go on.
      setImmediate(() => results.forEach((result, index) => batch[index]?.resolve(result)));
    } catch (error) {
      if (isDeadlock(error)) return runBatch(batch);
      // Those who queued meanwhile would only wait out the same time-out, one batch after another.
      if (isDatabaseAway(error)) return [...batch, ...queue.splice(0)].forEach(({ reject }) => reject(error));
      if (batch.length === 1) return batch[0]?.reject(error);
      await runBatch(batch.slice(0, batch.length >> 1));
      await runBatch(batch.slice(batch.length >> 1));
    }
  }

  async function work(): Promise<void> {
    running = true;
    // Lets everything that this turn of the event loop brought in join the batch.
    await new Promise(setImmediate);
    while (queue.length > 0) await runBatch(takeBatch());
    running = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (!running) void work();
    });
}
