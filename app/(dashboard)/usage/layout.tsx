import type { ReactNode } from "react";
import { PageHeader } from "../../_ui/page-header";
import { LinkTabs } from "../../_ui/tabs";

const links = {
  Overview: "/usage",
  Ledger: "/usage/ledger",
  Storage: "/usage/storage",
  Recoveries: "/usage/recoveries",
  Webhooks: "/usage/webhooks",
};

export default function UsageLayout({ children }: { children: ReactNode }) {
  return (
    <>
      <PageHeader title="Usage" />
      <LinkTabs label="Usage" links={links} />
      {children}
    </>
  );
}
