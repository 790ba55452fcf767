import { posix } from "node:path";
import { unescape } from "node:querystring";
import type { Part } from "@/lib/content";
import type { Core } from "../../core/core";
import { BerthError, describeError } from "../../core/errors";
import { charsetOf, mediaTypeOf, saysNothing } from "../media-types";
import { unreadable, UnreadableFile, whyNotTaken } from "./file";

/** What the caller declared, with what it leaves open filled in from where the bytes came from. */
function combine(declared: string | undefined, served: string | undefined): string | undefined {
  const type = saysNothing(declared) ? served : declared;
  const charset = charsetOf(declared) ?? charsetOf(served);
  return charset && !charsetOf(type) ? `${type ?? ""}; charset=${charset}` : type;
}

const percentDecode = (text: string) =>
  Buffer.from(
    Buffer.from(text)
      .toString("latin1")
      .replace(/%[\da-f]{2}/gi, (escape) => String.fromCharCode(parseInt(escape.slice(1), 16))),
    "latin1",
  );

export const isDataUrl = (url: string) => /^\s*data:/i.test(url);

/** The file that a `data:` URL holds. Any other part stays as it is. */
export function fromDataUrl(part: Part): Part {
  const { url, ...described } = part;
  if (url === undefined || !isDataUrl(url)) return part;
  const comma = url.indexOf(",");
  if (comma < 0) throw unreadable(part, "has a data: URL with no comma before its content.");

  const [type = "", ...parameters] = url.slice(url.indexOf(":") + 1, comma).split(";");
  const isBase64 = parameters.at(-1)?.trim().toLowerCase() === "base64";
  const content = percentDecode(url.slice(comma + 1));
  if (isBase64 && /[^\w\s+/=-]|=\s*[^=\s]/.test(content.toString("latin1")))
    throw unreadable(part, "has a data: URL whose content is not base64.");

  const served = [type, ...(isBase64 ? parameters.slice(0, -1) : parameters)].join(";");
  const bytes = isBase64 ? Buffer.from(content.toString("latin1"), "base64") : content;
  const file = { ...described, raw: bytes.toString("base64"), mediaType: combine(part.mediaType, served) };
  // A data: URL that names no type is plain text, unless the file's name says otherwise.
  const isPlain = !type.trim() && saysNothing(mediaTypeOf(file));
  return isPlain ? { ...file, mediaType: combine("text/plain", file.mediaType) } : file;
}

async function download(
  { config, outbound }: Core,
  url: string,
  part: Part,
  signal: AbortSignal,
): Promise<Part> {
  const fetch = outbound.fetcher({ timeoutMs: 60_000, maxBytes: config.BERTH_MAX_REQUEST_BYTES });
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) {
      await response.body?.cancel();
      const note = response.headers.has("location") ? ", and redirects are not followed" : "";
      throw new BerthError("upstream", `Its server answered ${response.status}${note}.`);
    }
    return {
      ...part,
      raw: Buffer.from(await response.arrayBuffer()).toString("base64"),
      filename: part.filename ?? (unescape(posix.basename(new URL(url).pathname)) || undefined),
      mediaType: combine(part.mediaType, response.headers.get("content-type") ?? undefined),
    };
  } catch (error) {
    signal.throwIfAborted();
    throw unreadable(part, `could not be fetched from its URL: ${describeError(error)}`);
  }
}

/** The file with its bytes, fetched if it came as a URL. */
export async function withBytes(
  core: Core,
  sent: Part,
  inputModes: readonly string[],
  signal: AbortSignal,
): Promise<Part> {
  if (sent.url === undefined) return sent;
  const { url, ...part } = fromDataUrl(sent);
  const file = url === undefined ? part : await download(core, url, part, signal);
  const refusal = whyNotTaken(file, inputModes);
  if (refusal) throw new UnreadableFile(refusal);
  return file;
}
