import { readBody } from "../callers/http/body";
import { parseJson } from "../callers/http/json";
import type { Config } from "../core/config";

/** An empty parameter is no parameter, as a form with a blank field sends it. */
export const readQuery = (request: Request) =>
  Object.fromEntries([...new URL(request.url).searchParams].filter(([, value]) => value !== ""));

/** No body is an empty object, so that a route whose fields are all optional needs none. */
export async function readJson(config: Config, request: Request): Promise<unknown> {
  const { value, problem } = parseJson((await readBody(request, config)).trim() || "{}", config);
  if (problem) throw problem;
  return value;
}
