import { types, type QueryOptions } from "@electric-sql/pglite";

const toHex = (bytes: Uint8Array) =>
  `\\x${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("hex")}`;

const fromHex = (text: string) => Buffer.from(text.slice(2), "hex");

/** PGlite and its adapter convert `bytea` one byte at a time, which holds the process up for seconds with a file. */
export const withQuickBytes = (options: QueryOptions = {}): QueryOptions => ({
  ...options,
  serializers: { ...options.serializers, [types.BYTEA]: toHex },
  parsers: { ...options.parsers, [types.BYTEA]: (text) => new Uint8Array(fromHex(text)) },
});
