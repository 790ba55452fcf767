/** Where to go after signing in. It comes from the URL, so anything that leads off this site is dropped. */
export function localPath(next: string | null): string {
  return next && /^\/(?![/\\])[^\s\\]*$/.test(next) ? next : "/agents";
}
