type Url = string | null | undefined;

function addressOf(url: string): string {
  const { origin, pathname, search } = new URL(url);
  return origin + pathname.replace(/\/+$/, "") + search;
}

/**
 * However it is spelt: a trailing slash, the host's letter case and a default port make no difference. Another
 * path does, since one origin may serve many tenants.
 */
export const isSameAddress = (a: Url, b: Url) => (a && b ? addressOf(a) === addressOf(b) : !a && !b);
