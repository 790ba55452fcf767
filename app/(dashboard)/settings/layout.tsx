import type { ReactNode } from "react";
import { SettingsTabs } from "../../_settings/settings-tabs";
import { PageHeader } from "../../_ui/page-header";

export default function SettingsLayout({ children }: { children: ReactNode }) {
  return (
    <>
      <PageHeader title="Settings" />
      <SettingsTabs />
      {children}
    </>
  );
}
