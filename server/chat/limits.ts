import { createRateLimit } from "../callers/auth/rate-limit";
import { createAllowance } from "../callers/waits";
import type { Config } from "../core/config";
import type { Visit } from "./visit";

/** Reading a conversation, following an answer and fetching a picture are cheaper than a message, and more common. */
const readsPerMessage = 10;

/**
 * Slows one visitor down before they use up the rate that all of a link's visitors share. A new secret is easily
 * made, which is why an address is counted too. Each link counts for itself.
 */
export function createLimits(config: Config) {
  const { BERTH_CHAT_VISITOR_MESSAGES: perVisitor, BERTH_CHAT_ADDRESS_MESSAGES: perAddress } = config;
  const count = createRateLimit();
  const streams = createAllowance(perAddress, "streams");
  const addressOf = ({ call, address }: Visit) => `${call.caller.keyId} ${address}`;

  return {
    count(visit: Visit, kind: "message" | "other"): void {
      const factor = kind === "message" ? 1 : readsPerMessage;
      // The visitor first, so that one who is refused takes nothing from the others at their address.
      count({ id: `${kind} ${visit.visitorId}`, requestsPerMinute: perVisitor * factor });
      count({ id: `${kind} ${addressOf(visit)}`, requestsPerMinute: perAddress * factor });
    },
    /** Returns the function that gives the place back. */
    takeStream: (visit: Visit) => streams.take(addressOf(visit)),
  };
}

export type Limits = ReturnType<typeof createLimits>;
