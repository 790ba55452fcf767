import { AgentCard, canonicalizeAgentCard } from "@a2a-js/sdk";
import { FlattenedSign } from "jose";
import { stringify } from "safe-stable-stringify";
import { algorithm, type SigningKey } from "./key-ring";

export interface CardSignature {
  protected: string;
  signature: string;
}

/** Verifiers differ in what they drop from a Card before they write it as RFC 8785 JSON. Each form gets a signature. */
const canonicalForms = (card: object) =>
  new Set([
    // The official SDKs drop empty values, and the fields that 1.0 does not know.
    canonicalizeAgentCard(card as AgentCard),
    // As served, and so with the `url` that a 0.3 client calls.
    stringify(card),
    // The JavaScript client's getAgentCard() parses a Card twice, which also loses its security schemes.
    canonicalizeAgentCard(AgentCard.fromJSON(card)),
  ]);

export const signCard = (card: object, key: SigningKey, jwksUrl: string): Promise<CardSignature[]> =>
  Promise.all(
    [...canonicalForms(card)].map(async (payload) => {
      const jws = await new FlattenedSign(Buffer.from(payload))
        .setProtectedHeader({ alg: algorithm, typ: "JOSE", kid: key.id, jku: jwksUrl })
        .sign(key.privateKey);
      return { protected: jws.protected ?? "", signature: jws.signature };
    }),
  );
