import { createContext, use } from "react";
import type { Instance, Me, Workspace } from "@/lib/contracts/accounts";
import { areLoopbackTwins } from "@/lib/loopback";

export interface Session {
  instance: Instance;
  me: Me;
  workspace: Workspace;
  /** The API enforces roles. These only keep actions that it would refuse out of sight. */
  canEdit: boolean;
  isOwner: boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("This component belongs inside <SessionGate>.");
  return session;
}

/** The key of a mutation that ends this session and sees to what follows. While it runs, a 401 leads nowhere. */
export const sessionEnding = ["endSession"];

/**
 * This page at the public URL, if it was opened under the machine's other name. A cookie for `localhost` is not sent
 * to `127.0.0.1`, so whoever is signed out goes there first: it is where links and outside sign-ins lead.
 */
export const pageAtPublicUrl = ({ publicUrl }: Instance) =>
  areLoopbackTwins(publicUrl, location.href) ? publicUrl + location.pathname + location.search : undefined;

/** After a change of account or workspace: a full load, so that nothing of the last one stays in memory. */
export function reloadAt(path: string): Promise<never> {
  location.assign(path);
  return new Promise(() => {});
}
