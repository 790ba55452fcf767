import { once } from "node:events";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { expect, test, vi } from "vitest";
import { explainSignInError } from "@/app/_auth/sign-in";
import { freePort, newStore, startBerth } from "@/test/support/berth";
import { onCleanUp } from "@/test/support/cleanup";
import { newSession } from "@/test/support/session";

const algorithms = ["RS256", "PS256", "ES256", "ES384", "EdDSA", "HS256"];
const keys = await Promise.all(
  ["RS256", "ES256", "ES384", "EdDSA"].map(async (alg) =>
    exportJWK((await generateKeyPair(alg, { extractable: true })).privateKey),
  ),
);
const clientSecret = "a secret that Berth shares with its provider";
const [store, providerPort, PORT] = [await newStore(), await freePort(), await freePort()];
const issuer = `http://127.0.0.1:${providerPort}`;
const berthUrl = `http://127.0.0.1:${PORT}`;

// As by the specification, this provider gives the address at UserInfo alone. Each client is named for its algorithm.
const provider = new Provider(issuer, {
  jwks: { keys },
  enabledJWA: { idTokenSigningAlgValues: algorithms },
  clients: algorithms.map((alg) => ({
    client_id: alg,
    client_secret: clientSecret,
    redirect_uris: [`${berthUrl}/api/auth/callback/oidc`],
    id_token_signed_response_alg: alg,
  })),
  ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
  claims: { email: ["email", "email_verified"] },
  findAccount: (_context, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.test`, email_verified: !sub.startsWith("unverified") }),
  }),
});
const server = provider.listen(providerPort, "127.0.0.1");
await once(server, "listening");
onCleanUp(() => server.close().closeAllConnections());

/** Starts Berth as that client, and goes through the provider's login and consent forms. */
async function signIn(login: string, alg: string, settings = {}, spoil = (back: URL) => back) {
  const berth = await startBerth({
    ...store,
    PORT,
    BERTH_ROLE: "web",
    BERTH_OIDC_ISSUER: issuer,
    BERTH_OIDC_CLIENT_ID: alg,
    BERTH_OIDC_CLIENT_SECRET: clientSecret,
    ...settings,
  });
  const warn = vi.spyOn(berth.services.log, "warn");
  const [atBerth, atProvider] = [newSession(berthUrl), newSession(issuer)];
  const prompts = ["login", "consent"];
  let next = await atBerth.submit("signin/oidc", { callbackUrl: "/tasks" });
  while (next.origin === issuer) {
    const form = next.pathname.startsWith("/interaction/")
      ? { method: "POST", body: new URLSearchParams({ prompt: prompts.shift(), login }) }
      : {};
    next = new URL(
      (await atProvider.request(next.pathname + next.search, form)).headers.get("location"),
      issuer,
    );
  }
  const back = await atBerth.request(next.pathname + spoil(next).search);
  const me = await atBerth
    .api()
    .getMe()
    .catch(() => undefined);
  await berth.stop();
  const error = new URL(back.headers.get("location")).searchParams.get("error");
  return { email: me?.email, error, warned: JSON.stringify(warn.mock.calls) };
}

test.each(algorithms)(
  "an ID token signed with %s and an address from UserInfo make an account",
  async (alg) => {
    const login = alg.toLowerCase();
    expect(await signIn(login, alg)).toMatchObject({ email: `${login}@example.test`, error: null });
  },
);

test("an unverified address makes an account only with the setting that its refusal names", async () => {
  const refused = await signIn("unverified", "RS256");
  const [setting] = /BERTH_\w+/.exec(explainSignInError(refused.error));
  expect(refused).toMatchObject({ email: undefined, warned: expect.stringContaining(setting) });
  expect((await signIn("unverified", "RS256", { [setting]: "on" })).email).toBe("unverified@example.test");
});

test.each(["state", "iss"])("an answer with another %s signs nobody in", async (name) => {
  const spoil = (back: URL) => (back.searchParams.set(name, "other"), back);
  expect(await signIn("spoilt", "ES256", {}, spoil)).toMatchObject({
    email: undefined,
    error: "OAuthCallback",
  });
});
