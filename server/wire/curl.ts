import type { WireRecord } from "@/lib/contracts/wire";

/** Inside single quotes a POSIX shell expands nothing. */
const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Puts shell variables where the key and the Card token were. */
const withVariables = (text: string) =>
  quote(text)
    .replaceAll("berth_key_***", `'"$BERTH_KEY"'`)
    .replaceAll("berth_card_***", `'"$BERTH_CARD_TOKEN"'`)
    // A variable at the very end leaves an empty pair of quotes.
    .replace(/(?<=")''$/, "");

/** Set by curl itself, or on the way. */
const incidental =
  /^(accept-encoding|connection|content-length|expect|forwarded|host|sec-.*|te|transfer-encoding|user-agent|via|x-(forwarded-.*|real-ip|request-id))$/;

function headerOptions({ requestHeaders, kind }: WireRecord): string[] {
  return Object.entries(requestHeaders).flatMap(([name, value]) => {
    if (name === "authorization" && kind === "token") return `--user "$BERTH_KEY_ID:$BERTH_KEY"`;
    // The key does whatever a token that was issued for it did.
    const shown = name === "authorization" ? value.replace(/^(bearer\s+)\*\*\*$/i, "$1berth_key_***") : value;
    return incidental.test(name) || shown === "***" ? [] : `--header ${withVariables(`${name}: ${shown}`)}`;
  });
}

export function curlFor(record: WireRecord): string | null {
  const body = record.frames.find(({ direction }) => direction === "in");
  if (record.binding !== "http" || body?.truncated || body?.text.includes("\0")) return null;
  return [
    `curl --no-buffer --globoff --request ${quote(record.method)} ${withVariables(record.url)}`,
    ...headerOptions(record),
    ...(body ? [`--data-raw ${quote(body.text)}`] : []),
  ].join(" \\\n  ");
}
