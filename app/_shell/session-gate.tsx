"use client";

import { useEffect, useMemo, useState, type ReactNode } from "react";
import { createClient } from "@/lib/api-client";
import type { Instance, Me } from "@/lib/contracts/accounts";
import { hasRole } from "@/lib/contracts/route";
import { ApiContext, useRead } from "../_data/api";
import { statusOf } from "../_data/errors";
import { Loaded } from "../_data/loaded";
import { pageAtPublicUrl, SessionContext } from "../_data/session";
import { NoWorkspace } from "./no-workspace";

/** Renders its children for somebody who is signed in, and sends anybody else to sign in. */
export function SessionGate({ children }: { children: ReactNode }) {
  const instance = useRead("getInstance", {});
  const me = useRead("getMe", {});
  const signedOut = statusOf(me.error) === 401;

  useEffect(() => {
    if (!signedOut || !instance.data) return;
    const next = location.pathname + location.search;
    const login = next === "/agents" ? "/login" : `/login?${new URLSearchParams({ next })}`;
    location.replace(pageAtPublicUrl(instance.data) ?? (instance.data.hasAccounts ? login : "/signup"));
  }, [signedOut, instance.data]);

  if (signedOut || me.isPending || instance.isPending) return null;
  return (
    <Loaded query={instance}>
      {(instance) => (
        <Loaded query={me}>
          {(me) => (
            <InWorkspace instance={instance} me={me}>
              {children}
            </InWorkspace>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

/** A tab stays in the workspace that it opened in, whatever another tab switches to. */
function InWorkspace({ instance, me, children }: { instance: Instance; me: Me; children: ReactNode }) {
  const [workspaceId] = useState(me.workspace?.id);
  const api = useMemo(() => createClient({ workspaceId }), [workspaceId]);
  const workspace = me.workspaces.find(({ id }) => id === workspaceId);
  if (!workspace) return <NoWorkspace me={me} />;

  const canEdit = hasRole(workspace.role, "member");
  const isOwner = hasRole(workspace.role, "owner");
  return (
    <ApiContext value={api}>
      <SessionContext value={{ instance, me, workspace, canEdit, isOwner }}>{children}</SessionContext>
    </ApiContext>
  );
}
