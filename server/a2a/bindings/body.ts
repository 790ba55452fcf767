import type { Config } from "../../core/config";
import { BerthError } from "../../core/errors";
import { WireError } from "../failures";
import { decodeText, tooLarge } from "./json";

async function readBytes(request: Request, config: Config): Promise<Uint8Array | ArrayBuffer> {
  const declared = request.headers.get("content-length");
  if (Number(declared) > config.BERTH_MAX_REQUEST_BYTES) throw tooLarge(config);
  if (declared !== null) return request.arrayBuffer();

  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling the body would close the connection before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > config.BERTH_MAX_REQUEST_BYTES) throw tooLarge(config);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A JSON request's text, within BERTH_MAX_REQUEST_BYTES. */
export async function readBody(request: Request, config: Config): Promise<string> {
  const bytes = await readBytes(request, config).catch((error: unknown) => {
    throw error instanceof BerthError
      ? error
      : new WireError("bad-request", "The request's body was cut short.");
  });
  const type = request.headers.get("content-type");
  if (bytes.byteLength > 0 && type && !/^application\/([\w.-]+\+)?json\s*(;|$)/i.test(type)) {
    throw new WireError("wrong-content-type", "Send the header Content-Type: application/json.");
  }
  return decodeText(bytes);
}
