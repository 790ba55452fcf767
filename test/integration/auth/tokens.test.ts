import { createRemoteJWKSet, decodeJwt, jwtVerify, SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, test } from "vitest";
import { openKeyRing } from "@/server/signing/key-ring";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { startIssuer } from "@/test/support/issuer";
import { signUp } from "@/test/support/owner";
import { accessTokenOf, askForToken, statusWith } from "@/test/support/probes";
import { openSocket } from "@/test/support/protocol/socket";

// With no network allowed, only an issuer that the admin saved can be reached on loopback.
const berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
const { signing, tasks, config } = berth.services;
const owner = await signUp(berth.url);
const agent = await owner.createAgent();
const issue = () => owner.issueKey(agent.id);
const status = (token, headers = {}) => statusWith(berth.url, token, headers);
const idp = await startIssuer();
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

async function trusting({ issuer, jwksUrl }, subject = "service", by = owner) {
  const issued = await by.issueKey(by === owner ? agent.id : (await by.createAgent()).id);
  const trust = { params: { id: issued.id }, body: { issuer, jwksUrl, subject } };
  return { ...issued, aud: (await by.api.trustIssuer(trust)).trustedIssuer.audience };
}

describe("client credentials", () => {
  test("give a short-lived JWT that acts as the key, by Basic or in the form", async () => {
    const issued = await issue();
    const task = await caller(issued).send("Hello");
    const basic = { authorization: `Basic ${btoa(`${issued.id}:${issued.key}`)}` };
    const form = { client_id: ` ${issued.id.toUpperCase()}`, client_secret: `${issued.key}\r\n` };

    for (const response of [await askForToken(berth.url, {}, basic), await askForToken(berth.url, form)]) {
      expect(response.headers.get("cache-control")).toBe("no-store");
      const { access_token: token, ...rest } = await response.json();
      expect(rest).toEqual({ token_type: "Bearer", expires_in: 900 });
      expect((await caller({ ...issued, key: token }).getTask(task.id)).id).toBe(task.id);

      const keys = createRemoteJWKSet(new URL(`${config.a2aUrl}/jwks.json`));
      const { payload } = await jwtVerify(token, keys, { typ: "at+jwt", audience: config.a2aUrl });
      expect([payload.sub, payload.exp - payload.iat]).toEqual([issued.id, 900]);
    }
  });

  test("are refused in OAuth's own words", async () => {
    const [{ id, key }, other] = [await issue(), await issue()];
    const good = { client_id: id, client_secret: key };
    for (const [form, code, error] of [
      [{ ...good, client_secret: other.key }, 401, "invalid_client"],
      [{ ...good, client_secret: await accessTokenOf(berth.url, other) }, 401, "invalid_client"],
      [{ client_id: "\0", client_secret: "\0" }, 401, "invalid_client"],
      [{}, 401, "invalid_client"],
      [{ ...good, grant_type: "password" }, 400, "unsupported_grant_type"],
      [{ ...good, grant_type: "" }, 400, "invalid_request"],
      [{ ...good, scope: "x".repeat(9000) }, 413, "invalid_request"],
    ]) {
      const response = await askForToken(berth.url, form);
      expect([response.status, (await response.json()).error]).toEqual([code, error]);
    }
    expect((await fetch(`${config.a2aUrl}/oauth/token`)).status).toBe(405);
  });

  test("give a token that dies with its key, and with the secret that it was issued for", async () => {
    const [revoked, rotated] = [await issue(), await issue()];
    const tokens = [await accessTokenOf(berth.url, revoked), await accessTokenOf(berth.url, rotated)];
    expect([await status(tokens[0]), await status(tokens[1])]).toEqual([200, 200]);
    await owner.api.revokeKey({ params: { id: revoked.id } });
    await owner.api.rotateKey({ params: { id: rotated.id }, body: { graceSeconds: 0 } });
    expect([await status(tokens[0]), await status(tokens[1])]).toEqual([401, 401]);
    expect(await accessTokenOf(berth.url, revoked)).toBeUndefined();
  });
});

describe("one of Berth's tokens cannot pass for another", () => {
  async function resigned(token, purpose, typ, changes = {}) {
    const { id: kid, privateKey } = await (await openKeyRing(berth.services)).current(purpose);
    const claims = { ...decodeJwt(token), ...changes };
    return new SignJWT(claims).setProtectedHeader({ alg: "ES256", kid, typ }).sign(privateKey);
  }

  test("an access token needs its own key, type, audience and time, each of them", async () => {
    const [token, other] = [await accessTokenOf(berth.url, await issue()), await issue()];
    expect(await status(await resigned(token, "access", "at+jwt"))).toBe(200);

    const [header, , signature] = token.split(".");
    const edited = JSON.stringify({ ...decodeJwt(token), sub: other.id, secret_id: undefined });
    for (const wrong of [
      await resigned(token, "identity", "at+jwt"),
      await resigned(token, "card", "at+jwt"),
      await resigned(token, "access", "berth-identity+jwt"),
      await resigned(token, "access", "at+jwt", { aud: berth.url }),
      await resigned(token, "access", "at+jwt", { exp: inSeconds(-1) }),
      await resigned(token, "access", "at+jwt", { exp: undefined }),
      await resigned(token, "access", "at+jwt", { sub: "no uuid" }),
      [header, Buffer.from(edited).toString("base64url"), signature].join("."),
      new UnsecuredJWT(decodeJwt(token)).encode(),
    ]) {
      expect(await status(wrong)).toBe(401);
    }
  });

  test("an identity token is no credential, and an access token is neither an identity nor an owner", async () => {
    const issued = await issue();
    const access = await accessTokenOf(berth.url, issued);
    const identity = await signing.issueIdentityToken({
      workspaceId: owner.workspaceId,
      identity: { subject: issued.id, actors: [] },
      url: berth.url,
    });
    const asIdentity = (token) => status(issued.key, { "berth-identity": token });
    expect([await status(access), await asIdentity(identity)]).toEqual([200, 200]);
    expect([await status(identity), await asIdentity(access)]).toEqual([401, 401]);
    expect(await asIdentity(await resigned(identity, "access", "berth-identity+jwt"))).toBe(401);
    const managing = await fetch(`${berth.url}/api/v1/agents`, {
      headers: { authorization: `Bearer ${access}` },
    });
    expect(managing.status).toBe(401);
  });
});

describe("an outside issuer", () => {
  test("stands in for the secret, with its keys fetched once", async () => {
    const own = await startIssuer();
    const issued = await trusting(own);
    const task = await caller(issued).send("Hello");
    for (const aud of [issued.aud, ["something else", issued.aud]]) {
      const key = await own.sign({ sub: "service", aud });
      expect((await caller({ ...issued, key }).getTask(task.id)).id).toBe(task.id);
    }
    expect(own.server.requests).toHaveLength(1);
  });

  test("is believed only with the right signature, issuer, subject, audience and time", async () => {
    const { aud } = await trusting(idp);
    const good = { iss: idp.issuer, sub: "service", aud, exp: inSeconds(60) };
    expect(await status(await idp.sign(good))).toBe(200);
    for (const wrong of [
      await (await startIssuer()).sign(good),
      await idp.sign({ ...good, iss: "another" }),
      await idp.sign({ ...good, sub: "another" }),
      await idp.sign({ ...good, aud: config.a2aUrl }),
      await idp.sign({ ...good, aud: "\0" }),
      await idp.sign({ ...good, exp: inSeconds(-60) }),
      await idp.sign({ ...good, exp: undefined }),
      await idp.sign({ ...good, nbf: inSeconds(600) }),
      await idp.sign(good, { kid: "another" }),
      await new SignJWT(good).setProtectedHeader({ alg: "HS256", kid: "one" }).sign(new Uint8Array(32)),
      new UnsecuredJWT(good).encode(),
    ]) {
      expect(await status(wrong)).toBe(401);
    }
  });

  test("with no subject set is never a credential", async () => {
    const { aud } = await trusting(idp, null);
    for (const sub of ["service", null]) expect(await status(await idp.sign({ sub, aud }))).toBe(401);
  });

  test("loses its sockets when the trust is withdrawn", async () => {
    const { id, aud } = await trusting(idp);
    const token = await idp.sign({ sub: "service", aud });
    const socket = await openSocket({ key: token }, {}, berth.url);
    await owner.api.distrustIssuer({ params: { id } });
    expect([await status(token), (await socket.closed).code]).toEqual([401, 1008]);
  });

  test("makes no more calls on an open socket once its token has run out", async () => {
    const { aud } = await trusting(idp);
    const token = await idp.sign({ sub: "service", aud, exp: inSeconds(1) });
    const socket = await openSocket({ key: token }, {}, berth.url);
    await eventually(async () => {
      await expect(socket.call("ListTasks", {})).rejects.toThrow("has expired");
    });
  });

  test("that is down gives 503, and works again when it is back", async () => {
    const own = await startIssuer();
    const token = await own.sign({ sub: "service", aud: (await trusting(own)).aud });
    const { answer } = own.server;
    own.server.answer = () => 500;
    expect(await status(token)).toBe(503);
    own.server.answer = answer;
    expect(await status(token)).toBe(200);
  });

  test("on a private address is not reached for anyone but the admin, even once the admin's is cached", async () => {
    const own = await startIssuer();
    expect(await status(await own.sign({ sub: "service", aud: (await trusting(own)).aud }))).toBe(200);
    const issued = await trusting(own, "service", await signUp(berth.url));
    const reply = await caller({ ...issued, key: await own.sign({ sub: "service", aud: issued.aud }) }).rpc(
      "ListTasks",
    );
    expect(reply.error.message).toContain("BERTH_ALLOW_NETWORKS");
    expect(own.server.requests).toHaveLength(1);
  });
});

describe("the end user", () => {
  async function identityOf(issued, headers) {
    const { id } = await caller(issued).send("Hello", { metadata: { user: "mallory" } }, headers);
    return (await tasks.get({ keyId: issued.id }, id)).identity;
  }
  const identity = { subject: "alice", actors: ["first", "second"] };
  const ownToken = (changes = {}) =>
    signing.issueIdentityToken({
      workspaceId: owner.workspaceId,
      identity,
      url: `${config.a2aUrl}/rpc`,
      ...changes,
    });

  test("reaches the task from a token of the key's issuer, with its chain of actors", async () => {
    const issued = await trusting(idp);
    const token = await idp.sign({
      sub: "alice",
      aud: issued.aud,
      act: { sub: "second", act: { sub: "first" } },
    });
    expect(await identityOf(issued, { "berth-identity": token })).toEqual(identity);
  });

  test("reaches the task from a token of the workspace itself", async () => {
    expect(await identityOf(await issue(), { "berth-identity": `Bearer ${await ownToken()}` })).toEqual(
      identity,
    );
  });

  test("comes from another workspace only once the key trusts that workspace", async () => {
    const { workspaceId } = await signUp(berth.url);
    const header = { "berth-identity": await ownToken({ workspaceId }) };
    expect(await status((await issue()).key, header)).toBe(401);
    const theirs = {
      issuer: `${config.a2aUrl}/workspaces/${workspaceId}`,
      jwksUrl: `${config.a2aUrl}/jwks.json`,
    };
    expect(await identityOf(await trusting(theirs, null), header)).toEqual(identity);
  });

  test("is never taken from a plain name", async () => {
    const issued = await issue();
    expect(await identityOf(issued, { "x-user": "mallory", "x-dev-user": "mallory" })).toBeNull();
    expect(await status(issued.key, { "berth-identity": "mallory" })).toBe(401);
  });

  test("refuses the request when its token is for another key or host, is stale, or is the caller's own", async () => {
    const [{ key, aud }, other] = [await trusting(idp), await trusting(idp)];
    for (const wrong of [
      await idp.sign({ sub: "alice", aud: other.aud }),
      await idp.sign({ sub: "alice", aud: berth.url }),
      await idp.sign({ sub: "alice", aud, exp: inSeconds(-60) }),
      await idp.sign({ sub: "alice", aud, act: "agent" }),
      await idp.sign({ sub: "service", aud }),
      await ownToken({ url: idp.server.url }),
    ]) {
      expect(await status(key, { "berth-identity": wrong })).toBe(401);
    }
  });
});
