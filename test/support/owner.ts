import { randomUUID } from "node:crypto";
import { ApiError, createClient, type InputOf } from "@/lib/api-client";
import type { Role } from "@/lib/contracts/route";

/** `save-cpu.mjs` hashes this one cheaply. */
export const password = "quick horse battery";

export const newEmail = () => `owner-${randomUUID()}@example.test`;

/** A new account with an API token. The first on a Berth is its admin. */
export async function signUp(
  url: string,
  given: { email?: string; password?: string; invitation?: string; setup?: string } = {},
) {
  const stranger = createClient({ baseUrl: url });
  const login = { email: given.email ?? newEmail(), password: given.password ?? password };
  const account = await stranger.signUp({ body: { ...given, ...login } });
  const { token } = await stranger.createToken({ body: { name: "tests", ...login } });
  return ownerAt(url, { ...account, password: login.password, token });
}

function ownerAt(
  url: string,
  account: {
    id: string;
    email: string;
    isAdmin: boolean;
    workspaceId: string;
    password: string;
    token: string;
  },
) {
  const api = createClient({ baseUrl: url, token: account.token });
  return {
    ...account,
    api,
    /** The same owner at another replica, or after a restart on another port. */
    at: (otherUrl: string) => ownerAt(otherUrl, account),
    /** An `echo` agent, unless told otherwise. */
    createAgent: (overrides: Partial<InputOf<"createAgent">["body"]> = {}) =>
      api.createAgent({
        body: {
          name: "Echo",
          description: "Says it back.",
          runtime: { kind: "module", name: "echo" },
          ...overrides,
        },
      }),
    issueKey: (agentId: string, overrides: Partial<InputOf<"issueKey">["body"]> = {}) =>
      api.issueKey({ params: { id: agentId }, body: { name: "Caller", ...overrides } }),
    /** A new account in this workspace, and in no other. */
    async invite(role: Role) {
      return signUp(url, { invitation: (await api.createInvitation({ body: { role } })).token });
    },
  };
}

/** The error of a call that is expected to be refused, with the `fields` that it names. */
export async function refusal(call: Promise<unknown>) {
  const error = await call.then(
    () => new Error("The call was not refused"),
    (error) => error,
  );
  if (!(error instanceof ApiError)) throw error;
  return { status: error.status, message: error.message, fields: error.errors.map(({ field }) => field) };
}

export type Owner = ReturnType<typeof ownerAt>;
