import { BerthError } from "../../core/errors";
import { storedSize } from "../../files/refs";
import type { Engine } from "../../tasks/engine";
import type { Call } from "../call";
import { tenantOf } from "../in-flight";
import { callerGone } from "../waits";

export type Reader = Pick<Call, "caller" | "inFlight" | "signal">;

/** What is about to be shown, with its files. A reply is never refused for its size: it waits for room. */
export async function withContent<Shown>({ files }: Engine, call: Reader, shown: Shown): Promise<Shown> {
  if (storedSize(shown) === 0) return shown;
  const { signal } = call;
  const { value, release } = await files
    .load("reply", tenantOf(call.caller), shown, { signal })
    .catch((error) => {
      throw signal.aborted && !(error instanceof BerthError) ? callerGone : error;
    });
  if (signal.aborted) release?.();
  else if (release) call.inFlight.add(release);
  return value;
}
