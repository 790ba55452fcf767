/** The ids that every task needs. The `uuid` package makes the same kinds, at several times the cost. */
import { hash, randomInt, randomUUID } from "node:crypto";

let msecs = 0;
let start = "";
let count = 0;

/** A version 7 UUID that sorts after every earlier one of this process. */
export function newId(): string {
  const now = Date.now();
  if (now > msecs || count === 0x7fff) {
    msecs = Math.max(now, msecs + 1);
    const time = msecs.toString(16).padStart(12, "0");
    start = `${time.slice(0, 8)}-${time.slice(8)}-`;
    // Its first digit is the version.
    count = 0x7000 + randomInt(0x800);
  }
  return start + (++count).toString(16) + randomUUID().slice(18);
}

/** A version 8 UUID that is always the same for one name. */
export function idFor(name: string): string {
  const hex = hash("sha256", name);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
