// How `export`, `apply` and `eval` reach a Berth: over /api/v1, at BERTH_URL, with BERTH_TOKEN.
import { ApiError, createClient, type ApiClient } from "@/lib/api-client";
import { describeError, OperatorError } from "../core/errors";
import { tokenPrefixes } from "../core/secrets";
import { didYouMean, nearestOf } from "../core/spelling";
import { unquoted, withScheme } from "./typed-settings";

/** The address of the API, or of any page of the dashboard, will do for Berth's own. */
function readUrl(): string {
  const given = withScheme(unquoted(process.env.BERTH_URL) || "127.0.0.1:3000");
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new OperatorError("BERTH_URL must be Berth's address, such as https://berth.example.com.");
  return url.origin + url.pathname.replace(/\/(api|agents|tasks|settings)(\/.*)?$/i, "").replace(/\/+$/, "");
}

function readToken(): string {
  const token = unquoted(process.env.BERTH_TOKEN).replace(/^Bearer +/i, "");
  if (token.startsWith(tokenPrefixes.api) && /^\w+$/.test(token)) return token;
  const problem = token ? `must start with ${tokenPrefixes.api}, and be whole` : "must be set";
  throw new OperatorError(`BERTH_TOKEN ${problem}. Make one under Settings, API tokens.`);
}

function explain(error: unknown, url: string): unknown {
  if (error instanceof ApiError && error.status === 401)
    return new OperatorError(`${url} does not accept BERTH_TOKEN: ${error.message}`, { cause: error });
  if (error instanceof ApiError) return new OperatorError(error.message, { cause: error });
  if (error instanceof SyntaxError)
    return new OperatorError(`What answers at ${url} is not Berth. Check BERTH_URL.`);
  // This is how fetch fails.
  if (error instanceof TypeError && error.cause)
    return new OperatorError(`Cannot reach ${url}: ${describeError(error.cause)}.`);
  return error;
}

/** Runs a command's work. A refusal that it does not catch becomes one line for the user. */
export async function withApi<Result>(
  work: (api: ApiClient, url: string) => Promise<Result>,
): Promise<Result> {
  const url = readUrl();
  const api = createClient({ baseUrl: url, token: readToken() });
  return work(api, url).catch((error) => Promise.reject(explain(error, url)));
}

type List<Item> = (input: {
  query: { cursor?: string; limit: number };
}) => Promise<{ items: Item[]; nextCursor: string | null }>;

/** An id will do too. */
export async function findByHandle<Item extends { id: string; handle: string }>(
  list: List<Item>,
  noun: string,
  typed: string,
) {
  const wanted = typed.trim().toLowerCase();
  const handles: string[] = [];
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await list({ query: { cursor, limit: 500 } });
    const found = items.find(({ handle, id }) => handle === wanted || id === wanted);
    if (found) return found;
    handles.push(...items.map(({ handle }) => handle));
    cursor = nextCursor ?? undefined;
  } while (cursor);
  throw new OperatorError(`No ${noun} has the handle ${wanted}.${didYouMean(nearestOf(wanted, handles))}`);
}
