import { maskTokens } from "../../core/secrets";
import { parseCardUrl } from "../agent-client";
import { exitCodes } from "../exit";
import { printResult, type OutputOptions } from "../output";
import { checkCard, checkUrls, checkVersions } from "./check-card";
import { checkEndpoints } from "./check-endpoints";
import { checkReady } from "./check-ready";
import { checkStream } from "./check-stream";
import type { Finding } from "./finding";

interface DoctorOptions extends OutputOptions {
  message: string;
  send: boolean;
}

/** Goes a caller's way, step by step, as far as it leads. */
async function examine(cardUrl: URL, { message, send }: DoctorOptions): Promise<Finding[]> {
  const { card, findings } = await checkCard(cardUrl);
  if (!card) return findings;
  findings.push(await checkVersions(cardUrl, card));

  const urls = checkUrls(cardUrl, card);
  findings.push(...urls);
  // The key must not be sent to an address that is plainly wrong.
  if (urls.some(({ level }) => level === "problem")) return findings;

  const endpoints = await checkEndpoints(card);
  const notReady = await checkReady(card);
  findings.push(...endpoints, ...notReady);
  if (send && endpoints[0]?.level === "ok" && notReady.length === 0)
    findings.push(await checkStream(card, message));
  return findings;
}

export async function doctor(cardUrl: string, options: DoctorOptions): Promise<void> {
  // People paste this output when they ask for help.
  const findings = (await examine(parseCardUrl(cardUrl), options)).map((finding) => ({
    ...finding,
    message: maskTokens(finding.message),
  }));
  const ok = findings.every(({ level }) => level !== "problem");
  const lines = findings.map(
    ({ level, check, message }) => `${level.padEnd(8)} ${check.padEnd(9)} ${message}`,
  );
  printResult(options, { ok, findings }, lines.join("\n"));
  if (!ok) process.exitCode = exitCodes.failed;
}
