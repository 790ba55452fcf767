import { randomInt, randomUUID } from "node:crypto";

let msecs = 0;
let seq = 0;

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");

/** A version 7 UUID that sorts after every earlier one of this process. Its randomness is Node's pooled one, which is cheap. */
export function newId(): string {
  const now = Date.now();
  if (now > msecs || seq === 0xfff) [msecs, seq] = [Math.max(now, msecs + 1), randomInt(0x800)];
  const time = hex(msecs, 12);
  return `${time.slice(0, 8)}-${time.slice(8)}-7${hex(++seq, 3)}${randomUUID().slice(18)}`;
}
