import type { accountRoutes } from "@/lib/contracts/accounts";
import { actIn, type Account } from "../../accounts/actor";
import { createToken, deleteToken, listTokens } from "../../accounts/api-tokens";
import { audit } from "../../accounts/audit";
import { changePassword, checkPassword } from "../../accounts/password";
import { hasAccounts, signUp } from "../../accounts/sign-up";
import { describeAccount, switchWorkspace } from "../../accounts/workspaces";
import { BerthError, invalid } from "../../core/errors";
import type { ApiDeps, Handlers } from "../handler";
import { identify, wantedWorkspaceId } from "../identify";
import { openApiDocument } from "../openapi";
import { outsideProviders } from "../sign-in-providers";

async function signIn(
  deps: ApiDeps,
  { email, password }: { email?: string; password?: string },
): Promise<Account> {
  if (email === undefined) throw invalid("email", "Required with a password");
  if (password === undefined) throw invalid("password", "Required with an e-mail address");
  const account = await checkPassword(deps, { email, password });
  if (!account) throw new BerthError("unauthenticated", "The e-mail address or the password is wrong.");
  return account;
}

export function accountHandlers(deps: ApiDeps): Handlers<typeof accountRoutes> {
  const { config, db, signing } = deps;
  let document: ReturnType<typeof openApiDocument> | undefined;

  return {
    getInstance: async () => ({
      signup: config.signup,
      hasAccounts: await hasAccounts(db),
      signInProviders: outsideProviders(deps),
      devUserHeader: config.BERTH_DEV_USER_HEADER,
      publicUrl: config.publicUrl,
      a2aUrl: config.a2aUrl,
      defaultRequestsPerMinute: config.BERTH_REQUESTS_PER_MINUTE,
    }),
    getOpenApi: () => (document ??= openApiDocument(config.publicUrl)),
    signUp: ({ body }) => signUp(deps, body),
    getMe: ({ account, workspaceId }) => describeAccount(deps, account, workspaceId),
    changePassword: ({ account, body }) => changePassword(deps, account, body),
    switchWorkspace: ({ account, body }) => switchWorkspace(deps, account, body.workspaceId),

    async createToken({ request, body }) {
      const withPassword = body.email !== undefined || body.password !== undefined;
      const account = await (withPassword ? signIn(deps, body) : identify(deps, request));
      const workspaceId = body.workspaceId ?? wantedWorkspaceId(request) ?? account.workspaces[0]?.id;
      return createToken(deps, actIn(account, workspaceId), body.name);
    },
    listTokens: ({ actor, query }) => listTokens(deps, actor, query),
    deleteToken: ({ actor, id }) => deleteToken(deps, actor, id),

    listSigningKeys: async () => ({ items: await signing.listKeys(), nextCursor: null }),
    async rotateSigningKeys({ actor, body }) {
      await signing.rotate(body);
      await audit(db, actor, "signing-keys.rotate", null, body);
    },
  };
}
