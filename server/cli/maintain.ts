import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { createSigning } from "../signing/signing";
import { checkBooks } from "../tasks/check-books";
import { exitCodes } from "./exit";
import { operate } from "./operations";
import { note, printResult, type OutputOptions } from "./output";
import { existingStore, withCore } from "./store";

export async function check(options: OutputOptions): Promise<void> {
  const breaches = await withCore(existingStore(), ({ db }) => checkBooks(db));
  const ok = breaches.length === 0;
  printResult(options, { ok, breaches }, ok ? "The books are in order." : breaches.join("\n"));
  if (!ok) process.exitCode = exitCodes.failed;
}

export async function resetLink(email: string, options: OutputOptions): Promise<void> {
  const link = await operate("createResetLink", email);
  if (!options.json) note(`Give this link to ${link.email}. It works once, within an hour.`);
  printResult(options, link, link.url);
}

export async function resetPassword(
  email: string,
  options: OutputOptions & { stdin?: boolean },
): Promise<void> {
  const given = options.stdin ? (await text(process.stdin)).replace(/\r?\n$/, "") : undefined;
  const password = given ?? randomBytes(15).toString("base64url");
  await operate("resetPassword", email, password);
  if (given) printResult(options, { email }, `Changed the password of ${email}.`);
  else printResult(options, { email, password }, `The password of ${email} is now ${password}`);
}

export async function rotateSigningKeys(options: OutputOptions & { discardOld?: boolean }): Promise<void> {
  const keys = await withCore(existingStore(), async (core) => {
    const signing = await createSigning(core);
    await signing.rotate({ discardOld: options.discardOld });
    return signing.listKeys();
  });
  const lines = keys.map(
    ({ id, purpose, retiredAt }) => `${id}  ${purpose}  ${retiredAt ? "retired" : "signs now"}`,
  );
  printResult(options, { keys }, lines.join("\n"));
}
