/** Small ways to see whether a credential is good. */
import { caller, collect, type Caller } from "./caller";

/** The HTTP status of a harmless call with this bearer token. */
export async function statusWith(url: string, token: string | undefined, headers = {}) {
  const authorization = token && `Bearer ${token}`;
  const response = await caller({ cardUrl: "", key: "" }, url).post(
    "ListTasks",
    {},
    { authorization, ...headers },
  );
  await response.arrayBuffer();
  return response.status;
}

/** Subscribes to a new task of a `contract-review` agent, which waits for its contract. `rest` is what follows. */
export async function openStreamOf(client: Caller) {
  const task = await client.send("Hello");
  const events = client.subscribe(task.id);
  await events.next();
  const rest = collect(events);
  rest.catch(() => {});
  return { task, rest };
}

export const askForToken = (url: string, form: Record<string, string>, headers = {}) =>
  fetch(`${url}/api/a2a/oauth/token`, {
    method: "POST",
    headers,
    body: new URLSearchParams({ grant_type: "client_credentials", ...form }),
  });

export const accessTokenOf = async (url: string, { id, key }): Promise<string> =>
  (await (await askForToken(url, { client_id: id, client_secret: key })).json()).access_token;
