import type { Config } from "../../core/config";
import { BerthError } from "../../core/errors";
import { WireError } from "./wire-error";

const [quote, backslash, comma, openList, closeList, openObject, closeObject] = Buffer.from('"\\,[]{}');

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === backslash) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

/**
 * Measures JSON without building anything, since a few megabytes of brackets would fill the heap.
 * An empty list or object counts as two values. `outline` is the outermost level alone, with null for
 * whatever is nested in it, and is cut short where even that is long.
 */
function measure(text: string) {
  const kept: string[] = [];
  let [depth, deepest, values, from] = [0, 0, 1, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) at = endOfString(text, at);
    else if (code === comma) values++;
    else if (code === openList || code === openObject) {
      values++;
      deepest = Math.max(deepest, ++depth);
      if (depth === 2 && kept.length < 10) kept.push(text.slice(from, at));
    } else if ((code === closeList || code === closeObject) && --depth === 1) from = at + 1;
  }
  const outline = () => [...kept, text.slice(from)].join("null").slice(0, 4096);
  return { deepest, values, outline };
}

export const tooDeep = ({ BERTH_MAX_NESTING: limit }: Config) =>
  new WireError("bad-request", `The request is nested more than ${limit} levels deep (BERTH_MAX_NESTING).`);

export const tooWide = ({ BERTH_MAX_VALUES: limit }: Config) =>
  new WireError("bad-request", `The request holds more than ${limit} values (BERTH_MAX_VALUES).`);

export const tooLarge = ({ BERTH_MAX_REQUEST_BYTES: limit }: Config) =>
  new BerthError("too-large", `The request is larger than ${limit} bytes (BERTH_MAX_REQUEST_BYTES).`);

export const notUtf8 = () => new WireError("not-json", "The request is not valid UTF-8.");

/** With a `problem`, `value` is as much as could be read: enough, at best, to find the request's id. */
export function parseJson(text: string, config: Config): { value?: unknown; problem?: WireError } {
  const { deepest, values, outline } = measure(text);
  let problem: WireError | undefined;
  if (values > config.BERTH_MAX_VALUES) problem = tooWide(config);
  if (deepest > config.BERTH_MAX_NESTING) problem = tooDeep(config);
  try {
    return { value: JSON.parse(problem ? outline() : text), problem };
  } catch (error) {
    const message = `The request is not valid JSON: ${(error as SyntaxError).message}`;
    return { problem: problem ?? new WireError("not-json", message) };
  }
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function decodeText(bytes: Uint8Array | ArrayBuffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw notUtf8();
  }
}

/** JSON lets these three stand unescaped, but the line readers of Python and others break a line at them. */
export const escapeLineBreaks = (json: string) =>
  json.replace(/[\u0085\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const toJsonLine = (value: unknown) => escapeLineBreaks(JSON.stringify(value));
