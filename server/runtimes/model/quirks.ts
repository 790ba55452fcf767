/**
 * A model's name does not say what it takes, since owners and proxies choose names. So Berth reads the
 * refusal, changes the request, and asks again. A refused request uses no tokens.
 */
import { LRUCache } from "lru-cache";
import type { Api } from "./apis/api";
import type { Failure } from "./failure";

const unwanted =
  /unsupported|not supported|(does not|doesn't) support|unrecognized|unknown|not permitted|forbidden|not allowed|unexpected|deprecated|unavailable/i;

interface Sign {
  /** A refusal shows the quirk if it says all of these. */
  says: RegExp[];
  unless?: RegExp;
  only?: Api["name"];
  /** It lies in one task's transcript, and not in the model. */
  isPassing?: true;
}

/** The first that fits is taken. */
const signs = {
  "max-completion-tokens": { says: [/max_tokens/, unwanted], only: "chat" },
  "no-temperature": { says: [/temperature/i] },
  "no-stop": { says: [/\bstop(.?sequences)?\b/i, unwanted] },
  "no-store": { says: [/\bstore\b/, unwanted], only: "chat" },
  "no-stream-options": { says: [/stream_options/], only: "chat" },
  "no-cache": { says: [/cache_control/], only: "anthropic" },
  "no-summary": { says: [/reasoning.summar/i], only: "responses" },
  "no-format": { says: [/response.?(format|schema)|(text|output_config)\.format|json.?schema|json mode/i] },
  "no-system": { says: [/system (role|message)|role.*'system'/i, unwanted], only: "chat" },
  "wants-reasoning": { says: [/reasoning_content/, /passed back|missing|required/i], only: "chat" },
  "no-reasoning": { says: [/reasoning(_content)?\b/, /messages|assistant/, unwanted], only: "chat" },
  "wants-signatures": { says: [/missing a thought.?signature/i], only: "chat" },
  "stale-reasoning": {
    says: [
      /signature|encrypted.content.*(verified|decrypted)|invalid_encrypted|`(redacted_)?thinking`|'rs_/i,
    ],
    isPassing: true,
  },
  "thinking-budget": { says: [/adaptive|thinking.level is not supported|support the effort/i] },
  // A model that takes some efforts and not this one is for the owner to see to.
  "no-effort": {
    says: [/reasoning.effort|thinking|encrypted content|'reasoning'/i, unwanted],
    unless: /function tools|value|level/i,
  },
  "strict-turns": { says: [/roles must alternate|role 'user' after role 'tool'/i], only: "chat" },
  "plain-call-ids": { says: [/tool.?(call|use)s?(\[\d+\])?.id|call_id/i], isPassing: true },
  "short-descriptions": { says: [/description/, /too long/i] },
} satisfies Record<string, Sign>;

/** `fallback-api` is shown by a status rather than by words. */
export type Quirk = keyof typeof signs | "fallback-api";
export type Quirks = ReadonlySet<Quirk>;

const table = Object.entries(signs) as [Quirk, Sign][];

/** The quirk, not yet among `known`, that a refusal shows. */
export const quirkShownBy = ({ words }: Failure, api: Api, known: Quirks) =>
  table.find(
    ([quirk, { says, unless, only = api.name }]) =>
      !known.has(quirk) &&
      only === api.name &&
      says.every((each) => each.test(words)) &&
      !unless?.test(words),
  )?.[0];

export const refusesApi = ({ status, words }: Failure) =>
  status === 404 ||
  status === 405 ||
  /api\.responses|responses api|v1\/responses|operation is unsupported/i.test(words);

export interface Lessons {
  quirks: Quirk[];
  /** The window that a refusal stated. */
  contextTokens?: number;
}

/** Only a shortcut: a replica that lacks a lesson learns it again, and so does this one after a while. */
const learnt = new LRUCache<string, Lessons>({ max: 1000, ttl: 3_600_000, noUpdateTTL: true });

export const recall = (key: string) => learnt.get(key);

export function remember(key: string, { quirks, contextTokens }: Lessons): void {
  const isLasting = (quirk: Quirk) => !table.some(([name, { isPassing }]) => name === quirk && isPassing);
  learnt.set(key, { quirks: quirks.filter(isLasting), contextTokens });
}
