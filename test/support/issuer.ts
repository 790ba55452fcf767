import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from "jose";
import { startReceiver } from "./receiver";

/** An outside identity provider: a JWKS on loopback, and tokens signed with its key. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: "one" }] };
  const server = await startReceiver((_request, response) => void response.end(JSON.stringify(jwks)));
  return {
    server,
    issuer: server.url,
    jwksUrl: `${server.url}/jwks.json`,
    sign: (claims: JWTPayload, header = {}) =>
      new SignJWT({ iss: server.url, exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg: "ES256", kid: "one", ...header })
        .sign(privateKey),
  };
}
