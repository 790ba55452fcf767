import { createClient } from "@/lib/api-client";

/** As much of a browser as next-auth needs: it keeps cookies, and follows no redirect. */
export function newSession(url: string, jar = new Map<string, string>(), headers = {}) {
  const cookie = () => [...jar].map((pair) => pair.join("=")).join("; ");

  async function request(path: string, init: RequestInit = {}) {
    const response = await fetch(url + path, {
      ...init,
      headers: { ...headers, cookie: cookie() },
      redirect: "manual",
    });
    for (const line of response.headers.getSetCookie()) {
      const [name, value] = line.split(";")[0].split("=");
      if (value) jar.set(name, value);
      else jar.delete(name);
    }
    return response;
  }

  /** Posts one of next-auth's forms, and returns where it leads. */
  async function submit(action: string, fields: Record<string, string> = {}) {
    const { csrfToken } = await (await request("/api/auth/csrf")).json();
    const body = new URLSearchParams({ ...fields, csrfToken, json: "true" });
    return new URL((await (await request(`/api/auth/${action}`, { method: "POST", body })).json()).url);
  }

  return {
    jar,
    request,
    submit,
    /** Somebody else with these cookies, at this replica or another. */
    copy: (at = url) => newSession(at, new Map(jar)),
    /** next-auth's error code, or null once signed in. */
    signIn: async ({ email, password }) =>
      (await submit("callback/credentials", { email, password })).searchParams.get("error"),
    /** The API as the dashboard calls it, with the cookies as they are now. */
    api: ({ headers = { origin: url } as Record<string, string>, workspaceId = undefined } = {}) =>
      createClient({ baseUrl: url, workspaceId, headers: { cookie: cookie(), ...headers } }),
  };
}

export async function signedIn(url: string, account: { email: string; password: string }, headers = {}) {
  const session = newSession(url, undefined, headers);
  const error = await session.signIn(account);
  if (error) throw new Error(`Signing in failed: ${error}`);
  return session;
}

/** The status with which the API answers these cookies. */
export const statusOf = async (session: ReturnType<typeof newSession>) =>
  (await session.request("/api/v1/me")).status;
