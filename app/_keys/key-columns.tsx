import type { Key } from "@/lib/contracts/keys";
import { formatMicroUsd } from "@/lib/money";
import { BudgetUse } from "../_customers/budget";
import { Badge } from "../_ui/badge";
import { capitalize } from "../_ui/format";
import type { Column } from "../_ui/table";
import { Time } from "../_ui/time";

const statusTones = { active: "good", expired: "warn", revoked: "neutral" } as const;

/** What follows a key's name in a table. */
export const keyColumns: Column<Key>[] = [
  { name: "Status", cell: ({ status }) => <Badge tone={statusTones[status]}>{capitalize(status)}</Badge> },
  {
    name: "Spent",
    cell: ({ budget, spentMicroUsd }) =>
      budget ? (
        <BudgetUse {...budget} />
      ) : (
        <span className="tabular-nums">{formatMicroUsd(spentMicroUsd)}</span>
      ),
  },
  { name: "Last used", from: "md", cell: (key) => <Time at={key.lastUsedAt} /> },
  { name: "Expires", from: "lg", cell: (key) => <Time at={key.expiresAt} /> },
];
