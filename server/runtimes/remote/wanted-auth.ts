/** Reads what credentials a Card asks for. 0.3 spells them as OpenAPI does, and 1.0 wraps each in a field. */
import { z } from "zod";
import { describeAuth, wantedAuth as way, type WantedAuth } from "@/lib/contracts/agents";
import { isJsonObject } from "@/lib/json";
import type { FoundCard } from "./find-card";
import { fields, listOf, maybe, maybeText } from "./loose";

const details = fields({
  type: maybeText,
  in: maybeText,
  location: maybeText,
  name: maybeText,
  scheme: maybeText,
  openIdConnectUrl: maybeText,
  flows: maybe(fields({ clientCredentials: maybe(fields({ tokenUrl: z.string() })) })),
});

const unwrapped = (scheme: unknown) =>
  (isJsonObject(scheme) &&
    Object.entries(scheme).find(([key, value]) => value && /security_?scheme$/i.test(key))?.[1]) ||
  scheme;

const names = listOf(z.string());
const scopesByScheme = z.record(
  z.string(),
  z.union([z.object({ list: names }).transform(({ list }) => list), names]),
);
const requirement = z
  .preprocess((each) => (isJsonObject(each) && each.schemes) || each, scopesByScheme)
  .catch({});

function wayOf(declared: unknown, scopes: string[], cardUrl: string): unknown {
  const { data } = details.safeParse(unwrapped(declared));
  const { name, scheme, flows, openIdConnectUrl } = data ?? {};
  const tokenUrl = flows?.clientCredentials?.tokenUrl;
  if (tokenUrl && URL.canParse(tokenUrl, cardUrl))
    return { type: "oauth", tokenUrl: new URL(tokenUrl, cardUrl).href, scope: scopes.join(" ") || undefined };
  if (/^header$/i.test(data?.location ?? data?.in ?? "")) return { type: "header", name };
  if (scheme && !/^bearer$/i.test(scheme)) return { type: "header", name: "Authorization" };
  // The other flows need a person, who can bring the token.
  if (scheme ?? flows ?? openIdConnectUrl) return { type: "bearer" };
}

export function wantedAuth({ card, cardUrl }: FoundCard): { ways: WantedAuth[]; isRequired: boolean } {
  const schemes = card.securitySchemes ?? {};
  const choices = [...card.securityRequirements, ...card.security].map((each) =>
    Object.entries(requirement.parse(each)),
  );
  // Many Cards list their schemes, and forget to require one.
  const named =
    choices.length > 0 ? choices.flat() : Object.keys(schemes).map((name): [string, string[]] => [name, []]);
  const ways = named.flatMap(
    ([name, scopes]) => way.safeParse(wayOf(schemes[name], scopes, cardUrl)).data ?? [],
  );
  return {
    ways: [...new Map(ways.map((each) => [JSON.stringify(each), each])).values()].slice(0, 10),
    // An empty choice lets anyone in.
    isRequired: choices.length > 0 && choices.every((choice) => choice.length > 0),
  };
}

export const describeWanted = (ways: WantedAuth[]) =>
  ways.length > 0
    ? `It takes ${ways.map(describeAuth).join(", or ")}.`
    : "It names none that Berth has: a bearer token, a key in a header, or OAuth client credentials.";
