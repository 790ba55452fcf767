const names = ["localhost", "127.0.0.1", "[::1]"];

/** Whether two URLs are one local server under two names. A browser keeps separate cookies for each. */
export function areLoopbackTwins(one: string, other: string): boolean {
  const [a, b] = [new URL(one), new URL(other)];
  const local = names.includes(a.hostname) && names.includes(b.hostname);
  return local && a.hostname !== b.hostname && a.protocol === b.protocol && a.port === b.port;
}
