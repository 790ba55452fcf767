/** JSON-RPC 2.0's envelope, over HTTP and over WebSocket. */
import type { JsonObject } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import type { Config } from "../../core/config";
import { asRpcError, type Failure } from "../failures";
import { WireError } from "../../callers/http/wire-error";
import { parseJson } from "../../callers/http/json";

export type RpcId = string | number | null;

export type Envelope =
  | { id: RpcId; problem: WireError }
  | { id: RpcId; problem?: undefined; method: string; params: unknown; body: JsonObject };

/** An id is repeated in every event of a stream, so it may not be huge. */
const isId = (id: unknown): id is RpcId =>
  id === null || Number.isFinite(id) || (typeof id === "string" && id.length <= 1024);

export function readEnvelope(text: string, config: Config): Envelope {
  const { value: body, problem } = parseJson(text, config);
  const id = isJsonObject(body) && isId(body.id) ? body.id : null;
  const refuse = (message: string) => ({ id, problem: new WireError("bad-request", message) });

  if (problem) return { id, problem };
  if (!isJsonObject(body))
    return refuse("The request must be one JSON-RPC object. Batches are not supported.");
  if (body.jsonrpc !== "2.0") return refuse('jsonrpc: Must be "2.0"');
  if (!isId(body.id ?? null)) return refuse("id: Must be a number, or a string of at most 1024 characters");
  if (typeof body.method !== "string" || !body.method) return refuse("method: Must be the name of a method");
  return { id, method: body.method, params: body.params ?? {}, body };
}

export const rpcResult = (id: RpcId, result: unknown) => ({ jsonrpc: "2.0", id, result });

export const rpcError = (id: RpcId, failure: Failure) => ({ jsonrpc: "2.0", id, error: asRpcError(failure) });
