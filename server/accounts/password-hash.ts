import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { BerthError } from "../core/errors";

/** Of OWASP's equally strong scrypt settings, the one that takes 16 MiB. Each hash records its own. */
const cost = { N: 2 ** 14, r: 8, p: 5 };

const maxWaiting = 50;
let waiting = 0;
let last: Promise<unknown> = Promise.resolve();

/** Anyone can ask for a hash, and Node's few worker threads also resolve host names and verify tokens. */
async function oneAtATime<Result>(work: () => Promise<Result>): Promise<Result> {
  if (waiting >= maxWaiting) {
    const message = `More than ${maxWaiting} sign-ins are waiting. Try again shortly.`;
    throw new BerthError("rate-limited", message, { retryAfterSeconds: 10 });
  }
  waiting++;
  const result = last.then(work, work).finally(() => waiting--);
  last = result;
  return result;
}

/** Keyboards differ in how they compose the same letters, hence the normal form. */
const stretch = (password: string, salt: string, options: typeof cost) =>
  oneAtATime(
    () =>
      new Promise<Buffer>((resolve, reject) =>
        scrypt(password.normalize("NFKC"), salt, 32, options, (error, key) =>
          error ? reject(error) : resolve(key),
        ),
      ),
  );

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("base64url");
  const key = await stretch(password, salt, cost);
  return ["scrypt", cost.N, cost.r, cost.p, salt, key.toString("base64url")].join("$");
}

/** Takes as long without a hash as with one, so that the time does not tell which accounts exist. */
export async function matchesHash(password: string, hash: string | null | undefined): Promise<boolean> {
  if (!hash) return hashPassword(password).then(() => false);
  const [, N, r, p, salt = "", key = ""] = hash.split("$");
  const actual = await stretch(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(actual, Buffer.from(key, "base64url"));
}
