/**
 * A Bloom filter of a text's runs of three and five bytes. It rules most passages out of a search unread, in any
 * script and with no extension, and unlike an index of words or trigrams it costs PostgreSQL nothing to keep up.
 * Signatures are stored, so a change here needs a migration that empties `passages`.
 */
import { Prisma } from "../../core/database";

const bitsPerByte = 3;
/** A longer one would not stay in its row. */
const maxBytes = 1536;
/** More would rule out little more. */
const maxProbes = 32;

/** MurmurHash3's finalizer, cut to what a PostgreSQL integer holds. */
function mix(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return (value ^ (value >>> 16)) >>> 1;
}

function forEachHash(bytes: Buffer, visit: (hash: number) => void): void {
  // The last three bytes, and the two before them.
  let [run, before] = [0, 0];
  for (let index = 0; index < bytes.length; index++) {
    before = ((before << 8) | (run >> 16)) & 0xffff;
    run = ((run << 8) | (bytes[index] ?? 0)) & 0xffffff;
    if (index < 2) continue;
    const hash = mix(run);
    // Twice, since a short word has nothing else to be told by.
    visit(hash);
    visit(mix(hash));
    if (index >= 4) visit(mix(hash + 1 + before));
  }
}

export function signatureOf(text: string): Buffer {
  const bytes = Buffer.from(text);
  const signature = Buffer.alloc(Math.min(maxBytes, 8 + Math.floor((bytes.length * bitsPerByte) / 8)));
  forEachHash(bytes, (hash) => {
    const bit = hash % (signature.length * 8);
    signature[bit >> 3] = (signature[bit >> 3] ?? 0) | (1 << (bit & 7));
  });
  return signature;
}

/** Conditions on a column `signature`, which all hold if its text contains this one. */
export function mayContain(text: string): Prisma.Sql[] {
  const hashes = new Set<number>();
  forEachHash(Buffer.from(text), (hash) => hashes.add(hash));
  // In the order of their values, they come from all over the text.
  return [...hashes]
    .sort((a, b) => a - b)
    .slice(0, maxProbes)
    .map((hash) => Prisma.sql`get_bit(signature, ${hash}::int % bit_length(signature)) = 1`);
}
