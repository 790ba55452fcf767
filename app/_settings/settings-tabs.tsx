"use client";

import { useSession } from "../_data/session";
import { LinkTabs } from "../_ui/tabs";

export function SettingsTabs() {
  const { isOwner, me } = useSession();
  return (
    <LinkTabs
      label="Settings"
      links={{
        Workspace: "/settings",
        Connections: "/settings/connections",
        "API tokens": "/settings/tokens",
        ...(isOwner && { "Audit log": "/settings/audit" }),
        Account: "/settings/account",
        ...(me.isAdmin && { "Signing keys": "/settings/signing-keys" }),
      }}
    />
  );
}
