/** Finds the credentials in what was sent. Everything else stays as it was, character for character. */
import { tokenPrefixes } from "../core/secrets";
import { findContent } from "./content";

/** Where a credential stood. `prefix` is the part of it that is shown: the kind of one of Berth's tokens. */
export interface Gap {
  prefix: string;
  /** What it was, in words. */
  was: string;
}

export type Masked = [string, ...(string | Gap)[]];

export const show = (masked: Masked) =>
  masked.map((piece) => (typeof piece === "string" ? piece : `${piece.prefix}***`)).join("");

/** Each pattern's match ends with the group `secret`. None needs a closing mark, since a body may be cut short. */
interface Rule {
  pattern: RegExp;
  was: (name?: string) => string;
}

const berthToken = `(?<secret>(?<prefix>${Object.values(tokenPrefixes).join("|")})[0-9a-f]{8,})`;

/** These are credentials wherever they stand. */
const byShape: Rule[] = [
  { pattern: new RegExp(berthToken, "g"), was: () => "a token of Berth" },
  { pattern: /(?<![\w-])(?<secret>eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)/g, was: () => "a JWT" },
  { pattern: /:\/\/[^\s/:@"]*:(?<secret>[^\s/@"]+)(?=@)/g, was: () => "the password in a URL" },
  {
    pattern: /[?&](?:sig|x-(?:amz|goog)-signature)=(?<secret>[^&\s"\\]+)/gi,
    was: () => "the signature of a URL",
  },
];

const secretName = "token|credentials|password|secret|authorization|api[_-]?key|access_token|client_secret";

/** These are credentials in the protocol's own fields, such as a webhook's. In a message they are only words. */
const byName: Rule[] = [
  ...[String.raw`"(?<secret>(?:[^"\\]|\\.)+)`, "'(?<secret>[^']+)", String.raw`\{(?<secret>[^}]+)`].map(
    (value): Rule => ({
      pattern: new RegExp(String.raw`["'](?<name>${secretName})["']\s*:\s*${value}`, "gi"),
      was: (name) => `the field ${name}`,
    }),
  ),
  {
    pattern: new RegExp(
      String.raw`(?:^|[?&])(?<name>${secretName}|key|signature)=(?<secret>[^&\s"\\]+)`,
      "gi",
    ),
    was: (name) => `the parameter ${name}`,
  },
];

const find = (text: string, rules: Rule[]) =>
  rules.flatMap(({ pattern, was }) =>
    Array.from(
      text.matchAll(pattern),
      ({ 0: match, index, groups: { secret = "", prefix = "", name } = {} }) => {
        const end = index + match.length;
        return { start: end - secret.length, end, gap: { prefix, was: was(name) } };
      },
    ),
  );

export function maskText(text: string): Masked {
  const content = findContent(text);
  const named = find(text, byName).filter(
    ({ start }) => !content.some(([from, to]) => from < start && start < to),
  );
  const found = [...find(text, byShape), ...named].sort((a, b) => a.start - b.start);
  const masked: Masked = [text.slice(0, found[0]?.start)];
  let at = 0;
  for (const [index, { start, end, gap }] of found.entries()) {
    if (start >= at) masked.push(gap);
    at = Math.max(at, end);
    masked.push(text.slice(at, found[index + 1]?.start));
  }
  return masked;
}

/** Headers that are no credential, whatever their names or values suggest. */
const harmlessHeader =
  /^(accept(-\w+)?|(x-)?a2a-(version|extensions)|access-control-[\w-]+|content-[\w-]+|etag|forwarded|host|idempotency-key|if-none-match|origin|referer|sec-[\w-]+|trace(parent|state)|user-agent|via|www-authenticate|x-(dev-user|forwarded-(for|host)|real-ip)|[\w-]*(correlation|request|span|trace)-?id)$/;
const credentialHeader = /assertion|auth|cookie|credential|identity|jwt|key|pass|secret|session|sig|token/;
/** A gateway's credential can have any name, but is a long run of letters and digits. */
const opaque = /(?=[\w+/=-]{0,200}\d)[\w+/=-]{20}/;

/** Keeps the scheme and the prefix of one of Berth's tokens, which is where the mistakes are. */
export function maskHeader(name: string, value: string): Masked {
  if (harmlessHeader.test(name) || !(credentialHeader.test(name) || opaque.test(value)))
    return maskText(value);
  const [, scheme = "", prefix = ""] = /^((?:bearer\s+|basic\s+)*)(berth_[a-z]+_)?/i.exec(value) ?? [];
  return value === scheme ? [value] : [scheme, { prefix, was: `the header ${name.replace(/[^\w-]/g, "")}` }];
}
