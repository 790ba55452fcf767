import { z } from "zod";
import { problem, warningQuery, type Access, type Route } from "@/lib/contracts/route";
import { apiRoot, routes } from "@/lib/contracts/routes";
import { problemType } from "./problem";
import { warningHeader } from "./warnings";

const who: Record<Access, string> = {
  anyone: "Needs no credential.",
  account: "For any account.",
  viewer: "For viewers, members and owners.",
  member: "For members and owners.",
  owner: "For owners.",
  admin: "For the instance's admin.",
};

/** The only recursive schema is that of any JSON, which needs no definition, so each schema stands alone. */
function jsonSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.JSONSchema {
  const { $schema, $defs, ...converted } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return JSON.parse(JSON.stringify(converted, (key, value) => (key === "$ref" ? undefined : value)));
}

function parametersOf({ path, query = z.object(), access, warns }: Route) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const { properties = {}, required = [] } = jsonSchema(
    warns ? query.extend(warningQuery.shape) : query,
    "input",
  );
  const inQuery = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
  return [
    ...inPath,
    ...inQuery,
    ...(access === "anyone" ? [] : [{ $ref: "#/components/parameters/workspaceId" }]),
  ];
}

const json = (schema: z.ZodType, io: "input" | "output") => ({
  "application/json": { schema: jsonSchema(schema, io) },
});

const warningHeaders = {
  [warningHeader]: {
    description: "What the change broke and which input was ignored, percent-encoded",
    schema: { type: "string" },
  },
};

function successOf({ response, produces, status }: Route) {
  const success = { description: "Success", headers: warningHeaders };
  if (produces) return { 200: { ...success, content: { [produces]: {} } } };
  if (!response) return { 204: success };
  const body =
    response instanceof z.ZodObject ? response.extend({ warnings: problem.shape.warnings }) : response;
  return { [status ?? 200]: { ...success, content: json(body, "output") } };
}

export function openApiDocument(publicUrl: string) {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [operationId, route] of Object.entries<Route>(routes)) {
    (paths[route.path] ??= {})[route.method.toLowerCase()] = {
      operationId,
      summary: route.summary,
      description: who[route.access],
      security: route.access === "anyone" ? [] : undefined,
      parameters: parametersOf(route),
      requestBody: route.body && { required: true, content: json(route.body, "input") },
      responses: { ...successOf(route), default: { $ref: "#/components/responses/problem" } },
    };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Berth management API", version: "1" },
    servers: [{ url: publicUrl + apiRoot }],
    security: [{ apiToken: [] }],
    paths,
    components: {
      securitySchemes: { apiToken: { type: "http", scheme: "bearer" } },
      parameters: {
        workspaceId: {
          name: "workspaceId",
          in: "query",
          description: "The workspace to act in. By default the token's, or the one last switched to.",
          schema: { type: "string", format: "uuid" },
        },
      },
      responses: {
        problem: {
          description: "A refusal",
          content: { [problemType]: { schema: jsonSchema(problem, "output") } },
        },
      },
    },
  };
}
