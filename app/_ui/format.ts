import type { Receipt } from "@/lib/contracts/timeline";

const whole = new Intl.NumberFormat("en-US");

export const formatCount = (count: number) => whole.format(count);

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const formatJson = (value: unknown) => JSON.stringify(value, null, 2);

/** The random end of an id: ids made at the same time begin alike. */
export const shortId = (id: string) => id.slice(-8);

export const msBetween = (from: string, to: string) => Date.parse(to) - Date.parse(from);

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 1440) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  const hours = Math.round(minutes / 60);
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const units = [
  ["year", 365 * 86_400_000],
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** "5m ago", "in 3d". Time ahead is rounded, so that a fresh seven-day link says seven. */
export function formatRelative(ms: number): string {
  const unit = units.find(([, size]) => Math.abs(ms) >= size);
  return unit ? relative.format((ms > 0 ? Math.round : Math.trunc)(ms / unit[1]), unit[0]) : "just now";
}

export const formatMoment = (at: string) =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** The value of a datetime-local input, which is in the reader's zone. */
export function toLocalInput(at: string): string {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** Empty where none were used. */
export function formatTokens(usage: Omit<Receipt, "costMicroUsd">): string {
  if (usage.inputTokens + usage.outputTokens === 0) return "";
  const part = (count: number | undefined, what: string) => !!count && `${formatCount(count)} ${what}`;
  const details = [
    part(usage.cacheReadTokens, "from the cache"),
    part(usage.cacheWriteTokens, "into the cache"),
    part(usage.reasoningTokens, "reasoning"),
    usage.estimated && "estimated",
    usage.cut && "charged only up to the budget or cap",
  ].filter(Boolean);
  const counts = `${formatCount(usage.inputTokens)} in, ${formatCount(usage.outputTokens)} out`;
  return details.length > 0 ? `${counts} (${details.join(", ")})` : counts;
}
