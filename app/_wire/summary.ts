import { z } from "zod";
import type { WireRecord } from "@/lib/contracts/wire";
import { tryParseJson } from "@/lib/json";

const request = z.object({ method: z.string() });
const refusal = z.object({ jsonrpc: z.string(), error: z.object({ code: z.number() }) });

/** What was asked and how it went. A JSON-RPC error counts, though its HTTP status is 200. */
export function summarize({ kind, binding, method, url, status, frames, durationMs }: WireRecord) {
  const sent = frames.find(({ direction }) => direction === "in");
  const replied = frames.findLast(({ direction }) => direction === "out");
  const rpcMethod = request.safeParse(tryParseJson(sent?.text ?? "")).data?.method;
  const rpcCode = refusal.safeParse(tryParseJson(replied?.text ?? "")).data?.error.code;
  const refused = status !== null && (binding === "grpc" ? status !== 0 : status >= 400);

  const names = {
    card: "Card",
    token: "OAuth token",
    call: rpcMethod ?? `${method} ${url.replace(/^.*\/api\/a2a/, "")}`,
  };
  return {
    name: names[kind],
    outcome: String((refused ? status : rpcCode) ?? (durationMs === null ? "Open" : status || "OK")),
    failed: refused || rpcCode !== undefined,
  };
}
