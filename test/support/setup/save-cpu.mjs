// Loaded into each test worker, and each Node.js that it starts, to save work that no test is about.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { setFlagsFromString } from "node:v8";

// Optimising the WebAssembly of PGlite and Prisma takes seconds, which so short a life never wins back.
setFlagsFromString("--no-wasm-dynamic-tiering");
setFlagsFromString("--no-wasm-tier-up");

// scrypt is slow by design, and hundreds of owners sign up with one password. Any other costs what it should.
const { scrypt } = crypto;
crypto.scrypt = (password, salt, length, options, done) =>
  scrypt(password, salt, length, password === "quick horse battery" ? { N: 2 } : options, done);
syncBuiltinESMExports();
