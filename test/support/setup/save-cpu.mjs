// Loaded into each test worker, and each Node.js that it starts. It saves work, and changes no result.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { callbackify, promisify } from "node:util";
import { setFlagsFromString } from "node:v8";

// Optimising the WebAssembly of PGlite and Prisma takes seconds, which so short a life never wins back.
setFlagsFromString("--no-wasm-dynamic-tiering");
setFlagsFromString("--no-wasm-tier-up");

// scrypt is slow by design, and an owner signs in many times. The same input always gives the same key.
const scrypt = promisify(crypto.scrypt);
const keys = new Map();
crypto.scrypt = callbackify(async (...input) => {
  const id = JSON.stringify(input);
  if (!keys.has(id)) keys.set(id, await scrypt(...input));
  return Buffer.from(keys.get(id));
});
syncBuiltinESMExports();
