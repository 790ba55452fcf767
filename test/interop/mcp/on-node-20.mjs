// The conformance suite imports `globSync`, which came with Node 22 and which the scenarios that are run never call.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const fs = `data:text/javascript,export * from "node:fs"; export { default } from "node:fs"; export let globSync;`;

export const resolve = (specifier, context, next) => next(specifier === "fs" ? fs : specifier, context);

if (isMainThread) register(import.meta.url);
