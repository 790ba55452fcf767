import type { Via } from "@/lib/via";
import type { Caller, HeaderReader } from "./auth/authenticator";
import type { InFlight } from "./in-flight";

/** One authenticated request, by any way in. */
export interface Call {
  via: Via;
  caller: Caller;
  /** The service parameters: HTTP headers, gRPC metadata, or those of a WebSocket frame. */
  headers: HeaderReader;
  /** What an operation has to say beside its result. */
  replyHeaders: Record<string, string>;
  /** Its binding releases it once the reply is sent, or will not be. */
  inFlight: InFlight;
  /** Aborts once the caller has gone. */
  readonly signal: AbortSignal;
}
