import type { WireFrame } from "@/lib/contracts/wire";
import { tokenPrefixes } from "../core/secrets";
import { show, type Gap, type Masked } from "./mask";

export interface MaskedRequest {
  method: string;
  url: Masked;
  headers: [name: string, value: Masked][];
  body?: { text: Masked; encoding: WireFrame["encoding"] };
}

/** Set by curl itself, or on the way. */
const incidental =
  /^(accept-encoding|connection|content-length|expect|forwarded|host|sec-.*|te|transfer-encoding|upgrade|user-agent|via|x-(forwarded-.*|real-ip|request-id))$/;

/** Berth reads no other header's credential, so a command does without them. */
const readByBerth = /^(authorization|berth-identity|x-api-key)$/;

/** What a terminal or a clipboard would change: control characters, a BOM and, where each is a byte, all but ASCII. */
const fragile = { utf8: /[^\t\n -~\u00a0-\ufefe\uff00-\uffff]+/g, latin1: /[^\t\n -~]+/g };

/** One word of a POSIX shell, which expands nothing inside single quotes. */
function word(masked: Masked, variableFor: (gap: Gap) => string, encoding: keyof typeof fragile) {
  const octal = (text: string) =>
    [...Buffer.from(text, encoding)].map((byte) => `\\${byte.toString(8)}`).join("");
  const pieces = masked.map((piece) => {
    if (typeof piece !== "string") return `"$${variableFor(piece)}"`;
    const quoted = piece
      .replaceAll("'", `'\\''`)
      .replace(fragile[encoding], (text) => `'"$(printf '${octal(text)}')"'`);
    return piece && `'${quoted}'`;
  });
  return pieces.join("");
}

/** The shell variables that stand for a request's credentials, each with what to set it to. */
function createVariables() {
  const meanings = new Map<string, string>();
  let others = 0;
  const use = (name: string, meaning: string) => (meanings.set(name, meaning), name);
  const key = () => use("BERTH_KEY", "the key that made this request");
  const other = ({ was }: Gap) => use(`SECRET_${++others}`, `what was masked: ${was}`);
  return {
    key,
    keyId: () => use("BERTH_KEY_ID", "the id of the key"),
    /** A token in a body need not be the caller's own. */
    inBody: other,
    inHead(gap: Gap) {
      if (gap.prefix === tokenPrefixes.key) return key();
      return gap.prefix === tokenPrefixes.card
        ? use("BERTH_CARD_TOKEN", "the token in the Card URL")
        : other(gap);
    },
    /** With one of them unset, the shell says what to set it to, and sends nothing. */
    checks: () =>
      Array.from(meanings, ([name, meaning]) => `: "\${${name}:?Set it to ${meaning}}" &&\n`).join(""),
  };
}

function headerOptions({ headers, body }: MaskedRequest, variables: ReturnType<typeof createVariables>) {
  const options = headers.flatMap(([name, value]) => {
    const shown = show(value);
    if (incidental.test(name) || (shown === "***" && !readByBerth.test(name))) return [];
    const scheme = name === "authorization" && /^(\w+)\s+\*\*\*$/.exec(shown)?.[1]?.toLowerCase();
    if (scheme === "basic") return `--user "$${variables.keyId()}:$${variables.key()}"`;
    // The key does whatever a token that was issued for it did.
    const variableFor = scheme === "bearer" ? variables.key : variables.inHead;
    const [start, ...rest] = value;
    const line: Masked = shown ? [`${name}: ${start}`, ...rest] : [`${name};`];
    // Node.js reads each byte of a header as one character.
    return `--header ${word(line, variableFor, "latin1")}`;
  });
  // Otherwise curl would call the body a form.
  const untyped = body && !headers.some(([name]) => name === "content-type");
  return untyped ? [...options, "--header 'content-type:'"] : options;
}

/** A command that sends the same bytes again. Null for a body with a NUL, which no argument can hold. */
export function curlFor(request: MaskedRequest): string | null {
  const { method, url, body } = request;
  if (body && show(body.text).includes("\0")) return null;
  const variables = createVariables();
  const verb = method === "HEAD" ? "--head" : `--request ${word([method], variables.inHead, "utf8")}`;
  const lines = [
    `curl --no-buffer --globoff ${verb} ${word(url, variables.inHead, "utf8")}`,
    ...headerOptions(request, variables),
    ...(body ? [`--data-raw ${word(body.text, variables.inBody, body.encoding ?? "utf8")}`] : []),
  ];
  return variables.checks() + lines.join(" \\\n  ");
}
