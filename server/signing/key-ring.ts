import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { calculateJwkThumbprint, type JWK } from "jose";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";

const purposes = ["card", "access", "identity"] as const;
export type Purpose = (typeof purposes)[number];

/** The one algorithm that every JOSE library and gateway knows, short of RSA. */
export const algorithm = "ES256";

const verifiesAfterRetiringMs = 7 * 24 * 3600_000;
/** How long another replica goes on signing with a key that was just retired. */
const freshForMs = 750;

export interface SigningKey {
  id: string;
  purpose: string;
  createdAt: Date;
  retiredAt: Date | null;
  publicJwk: JWK;
  publicKey: KeyObject;
  privateKey: KeyObject;
}

export interface KeyRing {
  /** Every key that still verifies, newest first, as of now. */
  all(): Promise<SigningKey[]>;
  current(purpose: Purpose): Promise<SigningKey>;
  find(purpose: Purpose, id: string | undefined): Promise<SigningKey | undefined>;
  rotate(options?: { discardOld?: boolean }): Promise<void>;
}

export async function openKeyRing({ db, secrets }: Pick<Core, "db" | "secrets">): Promise<KeyRing> {
  async function generate(purpose: Purpose) {
    const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const id = await calculateJwkThumbprint(publicKey);
    return {
      id,
      purpose,
      publicJwk: JSON.stringify({
        ...publicKey.export({ format: "jwk" }),
        kid: id,
        alg: algorithm,
        use: "sig",
      }),
      sealedPrivateJwk: secrets.seal(JSON.stringify(privateKey.export({ format: "jwk" }))),
    };
  }

  /** A unique index allows one current key a purpose, so of replicas that do this together, one wins. */
  const addMissing = async (tx: Tx) =>
    tx.signingKey.createMany({ data: await Promise.all(purposes.map(generate)), skipDuplicates: true });

  const oldestUseful = () => new Date(Date.now() - verifiesAfterRetiringMs);

  async function load(): Promise<SigningKey[]> {
    const rows = await db.signingKey.findMany({
      where: { OR: [{ retiredAt: null }, { retiredAt: { gt: oldestUseful() } }] },
      orderBy: [{ createdAt: "desc" }, { purpose: "asc" }],
    });
    return rows.map(({ publicJwk, sealedPrivateJwk, ...row }) => {
      const privateKey = createPrivateKey({ format: "jwk", key: JSON.parse(secrets.open(sealedPrivateJwk)) });
      return { ...row, privateKey, publicKey: createPublicKey(privateKey), publicJwk: JSON.parse(publicJwk) };
    });
  }

  let cached: { keys: Promise<SigningKey[]>; at: number } | undefined;
  const reload = () => (cached = { keys: load(), at: performance.now() }).keys;
  const recent = () => (cached && performance.now() - cached.at < freshForMs ? cached.keys : reload());

  await addMissing(db);

  return {
    all: reload,
    async current(purpose) {
      const key = (await recent()).find((each) => each.purpose === purpose && !each.retiredAt);
      if (!key) throw new Error(`There is no current ${purpose} signing key.`);
      return key;
    },
    async find(purpose, id) {
      const matches = (key: SigningKey) => key.purpose === purpose && key.id === id;
      // Another replica may have made the key a moment ago.
      return (await recent()).find(matches) ?? (await reload()).find(matches);
    },
    async rotate({ discardOld = false } = {}) {
      await db.$transaction(async (tx) => {
        await tx.signingKey.deleteMany({ where: discardOld ? {} : { retiredAt: { lt: oldestUseful() } } });
        await tx.signingKey.updateMany({ where: { retiredAt: null }, data: { retiredAt: new Date() } });
        await addMissing(tx);
      });
      cached = undefined;
    },
  };
}
