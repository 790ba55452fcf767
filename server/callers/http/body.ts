import { smallBytes } from "../../core/byte-budget";
import type { Config } from "../../core/config";
import { BerthError } from "../../core/errors";
import { WireError } from "./wire-error";
import { decodeText, tooLarge } from "./json";

/** Waits until there is room for so many bytes, or throws. */
export type Admit = (bytes: number) => Promise<void>;

export async function readBytes(
  request: Request,
  config: Config,
  admit?: Admit,
): Promise<Uint8Array | ArrayBuffer> {
  const declared = request.headers.get("content-length");
  if (Number(declared) > config.BERTH_MAX_REQUEST_BYTES) throw tooLarge(config);
  if (declared !== null) {
    await admit?.(Number(declared));
    return request.arrayBuffer();
  }

  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling the body would close the connection before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    // Once a body of unknown length proves large, it is taken to be as large as it may be.
    if (size < smallBytes && size + chunk.length >= smallBytes) await admit?.(config.BERTH_MAX_REQUEST_BYTES);
    size += chunk.length;
    if (size > config.BERTH_MAX_REQUEST_BYTES) throw tooLarge(config);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A JSON request's text, within BERTH_MAX_REQUEST_BYTES. */
export async function readBody(request: Request, config: Config, admit?: Admit): Promise<string> {
  const bytes = await readBytes(request, config, admit).catch((error: unknown) => {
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
