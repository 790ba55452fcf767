import { maskTokens } from "../core/secrets";

const mask = "***";

/** Headers whose values are shown. Any other may be a gateway's or a caller's own credential. */
const harmlessHeader =
  /^(accept(-\w+)?|allow|(x-)?a2a-(version|extensions)|access-control-[\w-]+|cache-control|connection|content-[\w-]+|date|etag|expect|forwarded|grpc-[\w-]+|host|idempoten(cy-key|t-replayed)|if-none-match|last-event-id|origin|pragma|retry-after|sec-fetch-\w+|sec-websocket-version|te|traceparent|transfer-encoding|upgrade|user-agent|vary|via|www-authenticate|x-(accel-buffering|content-type-options|dev-user|forwarded-\w+|real-ip|request-id))$/;

const jwt = /(?<![\w-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g;
const secretName = String.raw`(?:token|credentials|password|secret|authorization|api[_-]?key|access_token|client_secret)`;
/** A quoted or braced value. These work on text and need no closing mark, since a body may be broken or cut short. */
const fieldSecret = new RegExp(
  String.raw`(["']${secretName}["']\s*:\s*)(?:(")(?:[^"\\]|\\.)*|(')[^']*|(\{)[^}]*)`,
  "gi",
);
const formSecret = new RegExp(String.raw`((?:^|[?&])(?:${secretName}|key|sig|signature)=)[^&\s"\\]*`, "gi");
const urlPassword = /(:\/\/[^\s/:@"]*:)[^\s/@"]*(?=@)/g;

export const maskText = (text: string) =>
  maskTokens(text)
    .replace(jwt, mask)
    .replace(fieldSecret, `$1$2$3$4${mask}`)
    .replace(formSecret, `$1${mask}`)
    .replace(urlPassword, `$1${mask}`);

/** Keeps the scheme and the prefix of one of Berth's tokens, which is where the mistakes are. */
function maskCredential(value: string): string {
  const [, scheme = "", prefix = ""] = /^((?:bearer\s+|basic\s+)*)(berth_[a-z]+_)?/i.exec(value) ?? [];
  return scheme + prefix + mask;
}

export function maskHeaders(headers: Iterable<[string, string]>): Record<string, string> {
  return Object.fromEntries(
    [...headers].slice(0, 60).map(([given, value]) => {
      const name = given.toLowerCase();
      return [
        maskTokens(name),
        harmlessHeader.test(name) ? maskText(value).slice(0, 500) : maskCredential(value),
      ];
    }),
  );
}
