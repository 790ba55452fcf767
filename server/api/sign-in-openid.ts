import { decodeProtectedHeader } from "jose";
import type { OAuthConfig, TokenEndpointHandler, UserinfoEndpointHandler } from "next-auth/providers/oauth";
import type { Core } from "../core/core";
import { describeError } from "../core/errors";

interface Claims {
  sub: string;
  email?: string;
  /** Some providers write it as a string. */
  email_verified?: boolean | string;
}

/**
 * A client of openid-client takes ID tokens of one algorithm, which is RS256 unless it was made with another.
 * So the token is checked by a client made for the one that it was signed with, if the provider lists that.
 */
const redeemCode: TokenEndpointHandler["request"] = async ({ client, provider, params, checks }) => {
  const tokens = await client.grant({
    grant_type: "authorization_code",
    code: params.code,
    redirect_uri: provider.callbackUrl,
    code_verifier: checks.code_verifier,
  });
  if (!tokens.id_token) throw new Error("The provider gave no ID token.");

  const { alg = "none" } = decodeProtectedHeader(tokens.id_token);
  const listed = [client.issuer.metadata.id_token_signing_alg_values_supported, "RS256"].flat();
  if (alg === "none" || !listed.includes(alg)) throw new Error(`An ID token may not be signed with ${alg}.`);

  const verifier = new client.issuer.Client({ ...client.metadata, id_token_signed_response_alg: alg });
  // The tolerance for clocks that differ is kept under a symbol.
  for (const key of Object.getOwnPropertySymbols(client))
    Reflect.set(verifier, key, Reflect.get(client, key));
  verifier.grant = async () => tokens;
  return { tokens: await verifier.callback(provider.callbackUrl, params, checks) };
};

/** The ID token's claims or, where they have no address, UserInfo's, which must be of the same subject. */
const readClaims =
  ({ log }: Core): UserinfoEndpointHandler["request"] =>
  async ({ client, tokens }) => {
    // next-auth declares the tokens as plain data, but they are the set that `redeemCode` returned.
    const tokenSet = tokens as Awaited<ReturnType<typeof client.callback>>;
    const claims = tokenSet.claims();
    if (claims.email) return claims;
    return client.userinfo(tokenSet).catch((error) => {
      // Only a first sign-in needs the address.
      log.warn({ cause: describeError(error) }, "The OpenID provider's UserInfo could not be read");
      return claims;
    });
  };

function usableEmail({ config, log }: Core, { email, email_verified }: Claims): string | undefined {
  if (String(email_verified) !== "false" || config.BERTH_OIDC_ALLOW_UNVERIFIED_EMAIL) return email;
  log.warn(
    "The OpenID provider calls an address unverified, so it can make no account. If the provider verifies none, set BERTH_OIDC_ALLOW_UNVERIFIED_EMAIL=on",
  );
}

export function openId(core: Core): OAuthConfig<Claims>[] {
  const { BERTH_OIDC_ISSUER: issuer, BERTH_OIDC_CLIENT_ID, BERTH_OIDC_CLIENT_SECRET } = core.config;
  if (!issuer) return [];
  return [
    {
      id: "oidc",
      name: "Single sign-on",
      type: "oauth",
      wellKnown: `${issuer.replace(/\/+$/, "")}/.well-known/openid-configuration`,
      authorization: { params: { scope: "openid email" } },
      token: { request: redeemCode },
      userinfo: { request: readClaims(core) },
      idToken: true,
      checks: ["pkce", "state", "nonce"],
      clientId: BERTH_OIDC_CLIENT_ID,
      clientSecret: BERTH_OIDC_CLIENT_SECRET,
      // A subject is unique only at its issuer, and the operator may change issuers.
      profile: (claims) => ({
        id: `${new URL(issuer).href.replace(/\/+$/, "")} ${claims.sub}`,
        email: usableEmail(core, claims),
      }),
    },
  ];
}
