import type { WireRecord } from "@/lib/contracts/wire";
import type { Core } from "../core/core";
import { recordHttp, type Handler } from "./http";
import type { RequestHead } from "./recording";
import { openStore, type Recorder } from "./store";

export type { Recorder };

/** The wire inspector. It is called only for keys that have it on, and masks and bounds whatever it is given. */
export interface Wire {
  /** For one call over WebSocket or gRPC. */
  record(keyId: string, head: RequestHead): Recorder;
  /** Serves a request through `handle`, and records it with its reply, streamed or not. */
  recordHttp(keyId: string, request: Request, handle: Handler): Promise<Response>;
  close(): Promise<void>;
}

function kindOf(method: string, path: string): WireRecord["kind"] {
  if (path.startsWith("/oauth/")) return "token";
  return method === "GET" && /^\/(cards|agents|\.well-known)\//.test(path) ? "card" : "call";
}

export function createWire(core: Pick<Core, "config" | "db" | "log">): Wire {
  const store = openStore(core);
  return {
    ...store,
    recordHttp(keyId, request, handle) {
      const { method, headers } = request;
      const { pathname, search } = new URL(request.url);
      const [, isA2a, path = ""] = /^\/api(\/a2a)?(.*)/.exec(pathname) ?? [];
      // The address that callers use, which behind a gateway is not the one that arrived.
      const url = (isA2a ? core.config.a2aUrl : core.config.callersUrl) + path + search;
      const recorder = store.record(keyId, {
        kind: kindOf(method, path),
        binding: "http",
        method,
        url,
        headers,
      });
      return recordHttp(recorder, request, handle);
    },
  };
}
