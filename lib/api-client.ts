import type { z } from "zod";
import { problem, type OnWarning, type ParamsOf, type Problem, type Route } from "./contracts/route";
import { apiRoot, routes, type RouteName, type Routes } from "./contracts/routes";

/** Optional where there is nothing that it must hold. */
type Member<Name extends string, Value> = object extends Value
  ? { [N in Name]?: Value }
  : { [N in Name]: Value };

type UrlInput<R extends Route> = Member<"params", ParamsOf<R>> &
  (R extends { query: z.ZodType } ? Member<"query", z.input<R["query"]>> : unknown);

export type InputOf<Name extends RouteName> = UrlInput<Routes[Name]> &
  (Routes[Name] extends { body: infer Body } ? Member<"body", z.input<Body>> : unknown) & {
    signal?: AbortSignal;
    onWarning?: OnWarning;
  };

export type OutputOf<Name extends RouteName> = Routes[Name] extends { response: infer Reply }
  ? z.output<Reply> & Pick<Problem, "warnings">
  : Routes[Name] extends { produces: string }
    ? Response
    : void;

type Arguments<Input> = object extends Input ? [input?: Input] : [input: Input];

export type ApiClient = {
  [Name in RouteName]: (...input: Arguments<InputOf<Name>>) => Promise<OutputOf<Name>>;
} & {
  /** For links and EventSource. */
  urlOf<Name extends RouteName>(name: Name, ...input: Arguments<UrlInput<Routes[Name]>>): string;
};

export interface ClientOptions {
  /** Berth's public URL. In the dashboard, none. */
  baseUrl?: string;
  /** An API token. Without one, the session cookie is used. */
  token?: string;
  /** Keeps a session's requests in this workspace, whatever another tab switches to. */
  workspaceId?: string;
  headers?: Record<string, string>;
}

export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  /** The fields at fault, such as `runtime.providerId`. */
  readonly errors: NonNullable<Problem["errors"]>;
  /** What a change that was refused for its warnings would break. */
  readonly warnings: string[];

  constructor({ detail, status, code, errors = [], warnings = [] }: Omit<Problem, "type" | "title">) {
    super(detail);
    this.status = status;
    this.code = code;
    this.errors = errors;
    this.warnings = warnings;
  }
}

/** A proxy's own error page is no problem document. */
async function errorOf(response: Response): Promise<ApiError> {
  const { status } = response;
  const { data } = problem.safeParse(await response.json().catch(() => null));
  return new ApiError(
    data ?? { status, code: "unavailable", detail: `Berth could not be reached (HTTP ${status}).` },
  );
}

interface AnyInput {
  params?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
  onWarning?: OnWarning;
  signal?: AbortSignal;
}

/** A method for each route: `api.issueKey({ params: { id }, body: { name } })`. A refusal throws an ApiError. */
export function createClient({ baseUrl = "", token, workspaceId, headers }: ClientOptions = {}): ApiClient {
  function urlOf(name: RouteName, { params = {}, query, onWarning }: AnyInput = {}): string {
    const path = routes[name].path.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(params[key] ?? ""));
    const given = Object.entries({ workspaceId, onWarning, ...query }).filter(([, value]) => value != null);
    const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
    return `${baseUrl}${apiRoot}${path}${search && `?${search}`}`;
  }

  async function call(name: RouteName, input: AnyInput = {}): Promise<unknown> {
    const route: Route = routes[name];
    const response = await fetch(urlOf(name, input), {
      method: route.method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(route.body && { "content-type": "application/json" }),
        ...headers,
      },
      body: route.body && JSON.stringify(input.body ?? {}),
      signal: input.signal,
    });
    if (!response.ok) throw await errorOf(response);
    if (route.produces) return response;
    return route.response && response.json();
  }

  const names = Object.keys(routes) as RouteName[];
  const methods = Object.fromEntries(names.map((name) => [name, (input?: AnyInput) => call(name, input)]));
  return { ...methods, urlOf } as ApiClient;
}
