// libpq's `sslmode`, and the files that go with it.
import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { checkServerIdentity, type ConnectionOptions, type PeerCertificate } from "node:tls";
import { OperatorError } from "../errors";
import type { Parameters } from "./parameters";

/** Whether each try of a mode uses TLS. `no-verify` is node-postgres's own. */
const tries = new Map([
  ["disable", [false]],
  ["allow", [false, true]],
  ["prefer", [true, false]],
  ["require", [true]],
  ["no-verify", [true]],
  ["verify-ca", [true]],
  ["verify-full", [true]],
]);

function modeOf({ sslmode, sslrootcert, sslnegotiation }: Parameters): string {
  if (sslmode) return sslmode.toLowerCase();
  return sslrootcert === "system" || sslnegotiation === "direct" ? "verify-full" : "prefer";
}

/** As in libpq, a file that is not there is left out. */
function readIfThere(given: string | undefined, usualName: string): Buffer | undefined {
  const path = given ?? join(homedir(), ".postgresql", usualName);
  return existsSync(path) ? readFileSync(path) : undefined;
}

/** Undefined leaves it to the authorities that Node.js trusts. */
function readAuthority({ sslrootcert }: Parameters, mustVerify: boolean): Buffer | undefined {
  const path = sslrootcert === "system" ? process.env.SSL_CERT_FILE : sslrootcert;
  if (sslrootcert === "system" && !path) return undefined;
  const authority = readIfThere(path, "root.crt");
  if (authority || !path || !mustVerify) return authority;
  throw new OperatorError(`There is no file ${path}, which DATABASE_URL needs as its sslrootcert.`);
}

/** Unlike Node.js, libpq also takes an IP address that is only the certificate's common name. */
function checkName(host: string, certificate: PeerCertificate): Error | undefined {
  const isCommonName =
    certificate.subject?.CN === host && !certificate.subjectaltname?.includes("IP Address:");
  return isIP(host) && isCommonName ? undefined : checkServerIdentity(host, certificate);
}

function tlsOptions(parameters: Parameters, mode: string, host: string): ConnectionOptions {
  const mustVerify = mode.startsWith("verify-") || parameters.sslrootcert === "system";
  const ca = readAuthority(parameters, mustVerify);
  // A public authority signs for anyone, so under one the name is always checked.
  const checksName = mode === "verify-full" || !ca || parameters.sslrootcert === "system";
  return {
    ca,
    crl: ca && readIfThere(parameters.sslcrl, "root.crl"),
    cert: readIfThere(parameters.sslcert, "postgresql.crt"),
    key: readIfThere(parameters.sslkey, "postgresql.key"),
    passphrase: parameters.sslpassword,
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: mustVerify || (ca !== undefined && mode !== "no-verify"),
    checkServerIdentity: (_, certificate) => (checksName ? checkName(host, certificate) : undefined),
  };
}

/** The ways to try a host, in order. False is without TLS, which a socket never has. */
export function tlsChoices(parameters: Parameters, host: string): (ConnectionOptions | false)[] {
  const mode = modeOf(parameters);
  const choices = tries.get(mode);
  if (!choices) {
    throw new OperatorError(
      "DATABASE_URL's sslmode must be disable, allow, prefer, require, verify-ca or verify-full.",
    );
  }
  return host.startsWith("/") ? [false] : choices.map((on) => on && tlsOptions(parameters, mode, host));
}
