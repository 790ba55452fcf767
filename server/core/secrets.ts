import { createCipheriv, createDecipheriv, hash, hkdfSync, randomBytes } from "node:crypto";

/** Everything that is done with BERTH_SECRET. */
export interface Secrets {
  /** Encrypts a value for a `sealed_*` column. */
  seal(plain: string): string;
  open(sealed: string): string;
  /** A separate secret for each purpose, none of which reveals BERTH_SECRET. */
  derive(purpose: string): string;
}

export function createSecrets(secret: string): Secrets {
  const keyFor = (purpose: string) => Buffer.from(hkdfSync("sha256", secret, "berth", purpose, 32));
  const sealingKey = keyFor("sealing");

  return {
    seal(plain) {
      const nonce = randomBytes(12);
      const cipher = createCipheriv("aes-256-gcm", sealingKey, nonce);
      const body = Buffer.concat([cipher.update(plain, "utf8"), cipher.final()]);
      return `v1.${Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64url")}`;
    },
    open(sealed) {
      const bytes = Buffer.from(sealed.slice("v1.".length), "base64url");
      const decipher = createDecipheriv("aes-256-gcm", sealingKey, bytes.subarray(0, 12), {
        authTagLength: 16,
      });
      decipher.setAuthTag(bytes.subarray(12, 28));
      return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString("utf8");
    },
    derive: (purpose) => keyFor(`derived ${purpose}`).toString("base64url"),
  };
}

/** Each kind has its own prefix, so that people, scanners and the log can tell what one is. */
export const tokenPrefixes = {
  key: "berth_key_",
  card: "berth_card_",
  chat: "berth_chat_",
  hook: "berth_hook_",
  connector: "berth_connector_",
  model: "berth_model_",
  api: "berth_api_",
  invite: "berth_invite_",
  reset: "berth_reset_",
};

export const newToken = (kind: keyof typeof tokenPrefixes) =>
  tokenPrefixes[kind] + randomBytes(24).toString("hex");

/** How a token is stored. Tokens are random, so a fast hash is enough. */
export const hashToken = (token: string) => hash("sha256", token, "base64url");

const anyToken = new RegExp(`(${Object.values(tokenPrefixes).join("|")})[0-9a-f]{8,}`, "g");

export const maskTokens = (text: string) => text.replace(anyToken, "$1***");
