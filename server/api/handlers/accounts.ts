import type { accountRoutes } from "@/lib/contracts/accounts";
import { actIn, type Account } from "../../accounts/actor";
import { createToken, deleteToken, listTokens } from "../../accounts/api-tokens";
import { audit } from "../../accounts/audit";
import { connectIdentity, disconnectIdentity } from "../../accounts/identities";
import { changePassword, checkPassword } from "../../accounts/password";
import { findResetLink, redeemResetLink } from "../../accounts/password-reset";
import { endOtherSessions, endSession, listSessions } from "../../accounts/sessions";
import { hasAccounts, signUp } from "../../accounts/sign-up";
import { describeAccount, switchWorkspace } from "../../accounts/workspaces";
import { BerthError, invalid } from "../../core/errors";
import type { ApiDeps, Handlers } from "../handler";
import { identify, wantedWorkspaceId } from "../identify";
import { locate } from "../locate";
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
      callersUrl: config.callersUrl,
      defaultRequestsPerMinute: config.BERTH_REQUESTS_PER_MINUTE,
    }),
    getOpenApi: () => (document ??= openApiDocument(config.publicUrl)),
    signUp: ({ body }) => signUp(deps, body),
    getMe: ({ account, workspaceId }) => describeAccount(deps, account, workspaceId),
    changePassword: ({ account, body }) => changePassword(deps, account, body),
    previewPasswordReset: ({ body }) => findResetLink(deps, body.token),
    resetPassword: ({ body }) => redeemResetLink(deps, body),

    listSessions: ({ account }) => listSessions(deps, account),
    endSession: ({ account, id }) => endSession(deps, account, id),
    endOtherSessions: ({ account }) => endOtherSessions(deps, account),
    connectIdentity: ({ account, body }) => connectIdentity(deps, account, body.proof),
    disconnectIdentity({ account, provider }) {
      const offered = outsideProviders(deps).map(({ id }) => id);
      return disconnectIdentity(deps, account, provider, offered);
    },

    locate: ({ account, id }) => locate(deps, account, id),
    switchWorkspace: ({ account, body }) => switchWorkspace(deps, account, body.workspaceId),

    async createToken({ request, body }) {
      const withPassword = body.email !== undefined || body.password !== undefined;
      const account = await (withPassword ? signIn(deps, body) : identify(deps, request));
      const workspaceId = body.workspaceId ?? wantedWorkspaceId(request) ?? account.workspaces[0]?.id;
      return createToken(deps, actIn(account, workspaceId), body);
    },
    listTokens: ({ actor, query }) => listTokens(deps, actor, query),
    deleteToken: ({ actor, id, query, warn }) => deleteToken(deps, actor, id, query.withDescendants, warn),

    listSigningKeys: async () => ({ items: await signing.listKeys(), nextCursor: null }),
    async rotateSigningKeys({ actor, body }) {
      await signing.rotate(body);
      await audit(db, actor, "signing-keys.rotate", null, body);
    },
  };
}
