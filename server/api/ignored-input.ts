import { z } from "zod";
import { problem, warningQuery, type Route } from "@/lib/contracts/route";
import { fieldName } from "../core/errors";
import { unknownFields, type UnknownField } from "../core/spelling";

const mostNamed = 10;

const anyQuery = warningQuery.extend({ workspaceId: z.string() });
const anyReply = problem.pick({ warnings: true });

function describe(noun: string, fields: Iterable<UnknownField>): string[] {
  const sentences: string[] = [];
  for (const { path, nearest } of fields) {
    if (sentences.length === mostNamed) return [...sentences, `Further unknown ${noun}s were ignored.`];
    const advice = nearest ? ` Did you mean ${nearest}?` : "";
    sentences.push(`The unknown ${noun} ${fieldName(path).slice(0, 200)} was ignored.${advice}`);
  }
  return sentences;
}

/** Warns of what a request names and its route does not take. What a script sends back from the reply is no mistake. */
export const ignoredInput = (route: Route, query: object, body: unknown): string[] => [
  ...describe("parameter", unknownFields([anyQuery, route.query ?? anyQuery], query)),
  ...(route.body
    ? describe("field", unknownFields([route.body, route.response ?? anyReply, anyReply], body))
    : []),
];
