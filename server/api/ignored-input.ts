import { z } from "zod";
import { problem, warningQuery, type Route } from "@/lib/contracts/route";
import { fieldName } from "../core/errors";
import { didYouMean, unknownFields, type UnknownField } from "../core/spelling";

const mostNamed = 10;

const anyQuery = warningQuery.extend({ workspaceId: z.string() });
const anyReply = problem.pick({ warnings: true });

function describe(noun: string, fields: Iterable<UnknownField>): string[] {
  const sentences: string[] = [];
  for (const { path, nearest } of fields) {
    if (sentences.length === mostNamed) return [...sentences, `Further unknown ${noun}s were ignored.`];
    sentences.push(`The unknown ${noun} ${fieldName(path).slice(0, 200)} was ignored.${didYouMean(nearest)}`);
  }
  return sentences;
}

/** Warns of what a request names and its route does not take. What a script sends back from a reply is no mistake. */
export function ignoredInput(route: Route, query: object, body: unknown): string[] {
  const known = [route.body, route.response, route.copiedFrom, anyReply].filter((schema) => !!schema);
  return [
    ...describe("parameter", unknownFields([anyQuery, route.query ?? anyQuery], query)),
    ...(route.body ? describe("field", unknownFields(known, body)) : []),
  ];
}
