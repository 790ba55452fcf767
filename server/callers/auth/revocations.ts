import { actsAsMember } from "../../accounts/credentials";
import type { Core } from "../../core/core";
import type { BerthError } from "../../core/errors";
import { startLoop } from "../../core/loop";
import { validityColumns } from "../../signing/key-validity";
import { honours, unauthenticated, type Caller } from "./caller";

interface Watcher {
  caller: Caller;
  onEnd(error: BerthError): void;
}

/** Ends the streams and sockets of keys that are no longer good. One pass serves them all, and none runs while idle. */
export function watchRevocations({ db, log }: Pick<Core, "db" | "log">) {
  const watchers = new Set<Watcher>();

  const loop = startLoop({ name: "revocations", everyMs: 500, log }, async () => {
    if (watchers.size === 0) return;
    const watched = [...watchers];
    const rows = await db.key.findMany({
      where: { id: { in: [...new Set(watched.map(({ caller }) => caller.keyId))] } },
      select: { id: true, ...validityColumns, trustedIssuer: true, chatTokenHash: true },
    });
    const keys = new Map(rows.map((key) => [key.id, key]));
    const error = unauthenticated("The credential has been revoked or replaced, or its key has expired.");
    for (const watcher of watched) {
      const { keyId, workspaceId, grant } = watcher.caller;
      const key = keys.get(keyId);
      const good =
        key &&
        honours(key, grant) &&
        (!grant.sponsorId || (await actsAsMember(db, workspaceId, grant.sponsorId)));
      if (!good && watchers.delete(watcher)) watcher.onEnd(error);
    }
  });

  return {
    ...loop,
    watch(caller: Caller, onEnd: Watcher["onEnd"]): () => void {
      const watcher = { caller, onEnd };
      watchers.add(watcher);
      return () => void watchers.delete(watcher);
    },
  };
}
