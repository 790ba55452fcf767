import { randomInt, randomUUID } from "node:crypto";
import { parse, v7 } from "uuid";

let msecs = 0;
let seq = 0;

/** A UUID that sorts after every earlier one of this process. Its randomness is Node's pooled one, which is far cheaper. */
export function newId(): string {
  const now = Date.now();
  if (now > msecs) [msecs, seq] = [now, randomInt(2 ** 31)];
  return v7({ msecs, seq: ++seq, random: parse(randomUUID()) });
}
