// DATABASE_URL as libpq reads it. node-postgres reads it as a web address, which has one host, and in
// which a `#` or a `?` ends the password.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { unescape } from "node:querystring";
import { OperatorError } from "../errors";

/** By libpq's names for them, with Prisma's `schema`. */
export type Parameters = Partial<Record<string, string>>;

type Environment = Record<string, string | undefined>;

export interface Address {
  /** A name, an IP address, or a socket's folder. */
  host: string;
  /** Connected to in place of the host, which then only names the certificate. */
  hostaddr?: string;
  port: number;
}

const variables = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  channel_binding: "PGCHANNELBINDING",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslcrl: "PGSSLCRL",
};

/** node-postgres's own parameter, as an `sslmode`. */
const sslSwitch: Parameters = { true: "require", 1: "require", "no-verify": "no-verify", 0: "disable" };

const urlParts =
  /^[a-z]+:\/\/(?:(?<user>[^:/?]*)(?::(?<password>[^/@]*(?:@[^/?@]*)*))?@)?(?<hosts>[^/?]*)(?:\/(?<dbname>[^?]*))?(?:\?(?<query>.*))?$/is;

const withValues = (entries: (string | undefined)[][]): Parameters =>
  Object.fromEntries(entries.filter(([, value]) => value));

/** A percent sign that starts no escape stands for itself. */
const decode = (text = "") => text.replace(/(%[\da-f]{2})+/gi, (escapes) => unescape(escapes));

const splitPair = (pair: string) => pair.split(/=(.*)/s, 2);

function fromUrl(url: string): Parameters {
  const { hosts = "", query = "", ...named } = urlParts.exec(url)?.groups ?? {};
  const addresses = hosts.split(",").map((each) => /^(?:\[(.*)\]|([^:]*))(?::(.*))?$/.exec(each) ?? []);
  const given = withValues(
    [
      ...Object.entries(named),
      ["host", addresses.map(([, ipv6, name]) => ipv6 ?? name).join()],
      ["port", addresses.some(([, , , port]) => port) ? addresses.map(([, , , port]) => port).join() : ""],
      ...query.split("&").map(splitPair),
    ].map((entry) => entry.map(decode)),
  );
  return withValues([
    ["sslmode", sslSwitch[given.ssl ?? ""]],
    ...Object.entries(given),
    // To libpq a plus is a plus, but programs that build URLs write one for the spaces around `-c`.
    ["options", given.options?.replace(/(?<=-c)\+|\+(?=-)/g, " ")],
  ]);
}

function fromService(name: string, env: Environment): Parameters {
  const file = env.PGSERVICEFILE ?? join(homedir(), ".pg_service.conf");
  const sections = existsSync(file) ? readFileSync(file, "utf8").split(/^\s*\[/m) : [];
  const section = sections.find((each) => each.startsWith(`${name}]`));
  if (!section) throw new OperatorError(`The database service "${name}" is not in ${file}.`);
  return withValues(section.split("\n").map((line) => splitPair(line.trim())));
}

/** The URL comes first, then the service that it names, then the PG* variables. */
export function readParameters(url: string, env: Environment = process.env): Parameters {
  const given = fromUrl(url);
  const service = given.service ?? env.PGSERVICE;
  return {
    ...withValues(Object.entries(variables).map(([name, variable]) => [name, env[variable]])),
    ...(service && fromService(service, env)),
    ...given,
  };
}

function readPort(text: string | undefined): number {
  const port = Number(text || 5432);
  if (Number.isInteger(port) && port > 0 && port < 2 ** 16) return port;
  // The text is not repeated: it is most often the start of a password that has a slash in it.
  throw new OperatorError("DATABASE_URL has a port that is not one. In a password, write / as %2F.");
}

/** Where libpq looks when no host is given depends on who built it. */
const defaultAddresses = (port: number): Address[] =>
  ["localhost", "/var/run/postgresql", "/tmp"]
    .filter((host) => host === "localhost" || existsSync(join(host, `.s.PGSQL.${port}`)))
    .map((host) => ({ host, port }));

/** In the order in which they are tried. */
export function addressesOf({ host, hostaddr, port = "" }: Parameters): Address[] {
  const [ports, hostaddrs] = [port.split(","), hostaddr?.split(",")];
  return (host?.split(",") ?? hostaddrs ?? [""]).flatMap((host, index) => {
    const port = readPort(ports[ports.length > 1 ? index : 0]);
    return host ? { host, hostaddr: hostaddrs?.[index], port } : defaultAddresses(port);
  });
}
