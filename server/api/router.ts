import { Hono, type Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { NIL } from "uuid";
import { id } from "@/lib/contracts/fields";
import { warningQuery, type Route } from "@/lib/contracts/route";
import { apiRoot, routes, type RouteName, type Routes } from "@/lib/contracts/routes";
import type { Core } from "../core/core";
import { BerthError, parse, toBerthError } from "../core/errors";
import type { Handlers } from "./handler";
import { authorize } from "./identify";
import { ignoredInput } from "./ignored-input";
import { problemResponse } from "./problem";
import { readJson, readQuery } from "./read-request";
import { authRoot, handleSignIn } from "./sign-in";
import { collectWarnings, headerText, warningHeader } from "./warnings";

const maxFormBytes = 64 * 1024;
const formLimit = bodyLimit({
  maxSize: maxFormBytes,
  onError: () =>
    problemResponse(new BerthError("too-large", `A sign-in form is at most ${maxFormBytes} bytes.`)),
});

async function serve(core: Core, route: Route, handler: (call: never) => unknown, { req }: Context) {
  const request = req.raw;
  const asker = await authorize(core, request, route);
  const query = readQuery(request);
  const body = route.body && (await readJson(core.config, request));
  const call = {
    ...asker,
    ...req.param(),
    // What is no id at all is looked for as one that nothing has, and so gets the very same answer.
    id: id.safeParse(req.param("id")).data ?? NIL,
    request,
    query: route.query && parse(route.query, query, "query"),
    body: route.body && parse(route.body, body),
  };
  const { onWarning } = parse(warningQuery, route.warns ? query : {}, "query");
  const { warnings, warn } = collectWarnings(onWarning);
  // On a full disk nothing new is made. Signing in, revoking, canceling and deleting go on.
  if (route.status === 201) core.ensureRoom(0);
  const result = await handler({ ...call, warn } as never);
  return reply(route, result, [...warnings, ...ignoredInput(route, query, body)]);
}

function reply({ response, produces, status }: Route, result: unknown, warnings: string[]): Response {
  const isWarned = warnings.length > 0;
  if (produces) {
    if (isWarned) (result as Response).headers.set(warningHeader, headerText(warnings));
    return result as Response;
  }
  const headers = { "cache-control": "no-store", ...(isWarned && { [warningHeader]: headerText(warnings) }) };
  if (!response) return new Response(null, { status: 204, headers });
  const body = response.parse(result);
  return Response.json(isWarned ? { ...Object(body), warnings } : body, { status, headers });
}

function wrongMethod(allowed: string[]): Response {
  const allow = allowed.join(", ");
  const response = problemResponse(
    new BerthError("unsupported-operation", `This route takes ${allow}.`),
    405,
  );
  response.headers.set("allow", allow);
  return response;
}

export function createRouter(core: Core, handlers: Handlers<Routes>): Hono {
  const app = new Hono({ strict: false });
  const table = Object.entries(routes) as [RouteName, Route][];
  const pattern = (path: string) => apiRoot + path.replace(/\{(\w+)\}/g, ":$1");

  for (const [name, route] of table) {
    app.on(route.method, pattern(route.path), (context) => serve(core, route, handlers[name], context));
  }
  for (const path of new Set(table.map(([, route]) => route.path))) {
    const allowed = table.flatMap(([, route]) => (route.path === path ? route.method : []));
    app.all(pattern(path), () => wrongMethod(allowed));
  }
  app.all(`${authRoot}/*`, formLimit, ({ req }) => handleSignIn(core, req.raw));

  app.notFound(() =>
    problemResponse(new BerthError("not-found", `No such route. See ${apiRoot}/openapi.json.`)),
  );
  app.onError((err, { req }) => {
    const error = toBerthError(err);
    if (error.code === "internal") {
      core.log.error({ err, requestId: req.header("x-request-id"), path: req.path }, "An API request failed");
    }
    return problemResponse(error);
  });
  return app;
}
