import type { ApiClient } from "@/lib/api-client";
import type { Attempt } from "@/lib/contracts/deliveries";

/** A little longer than an endpoint has to answer. */
const patienceMs = 20_000;

/** Sends an attempt's event again, and waits for what comes of that. Undefined if no worker has got to it yet. */
export async function redeliver(api: ApiClient, id: string): Promise<Attempt | undefined> {
  const params = { id };
  const before = await api.getDelivery({ params });
  await api.redeliver({ params });
  for (const until = Date.now() + patienceMs; Date.now() < until;) {
    const { attempts, history } = await api.getDelivery({ params });
    if (attempts > before.attempts) return history[0];
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
}
