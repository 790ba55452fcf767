"use client";

import { LifeBuoy } from "lucide-react";
import { formatMicroUsd } from "@/lib/money";
import { DataTree } from "../_content/data-tree";
import { usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { StillRows } from "../_data/still";
import { Badge } from "../_ui/badge";
import { Card } from "../_ui/card";
import { Disclosure } from "../_ui/disclosure";
import { Empty } from "../_ui/empty";
import { capitalize, plural, shortId } from "../_ui/format";
import { Link } from "../_ui/link";
import { Time } from "../_ui/time";
import { describeRecovery } from "./recovery-decisions";

const tones = {
  finished: "good",
  failed: "bad",
  requeued: "warn",
  reattached: "info",
  resumed: "info",
} as const;

export function Recoveries() {
  const empty = (
    <Empty icon={LifeBuoy} title="No worker has been lost">
      When one dies mid-turn, Berth looks its tasks up in the ledger. What it found and decided is kept here.
    </Empty>
  );
  return (
    <Card flush>
      <List query={usePages("listRecoveries", {})} empty={empty}>
        {(latest) => (
          <StillRows rows={latest} idOf={({ id }) => id}>
            {(recoveries) => (
              <ul aria-label="Recoveries" className="divide-y">
                {recoveries.map(
                  ({ id, taskId, turn, attempt, decision, found, refundedMicroUsd, createdAt }) => (
                    <li key={id} className="space-y-1.5 px-4 py-3">
                      <p className="flex flex-wrap items-center gap-x-3 gap-y-1">
                        <Badge tone={tones[decision]}>{capitalize(decision)}</Badge>
                        <Link href={`/tasks/${taskId}`} className="link">
                          Task {shortId(taskId)}, turn {turn}, attempt {attempt}
                        </Link>
                        <span>
                          {refundedMicroUsd !== 0 && `${formatMicroUsd(Math.abs(refundedMicroUsd))} refunded`}
                        </span>
                        <span className="ml-auto">
                          <Time at={createdAt} />
                        </span>
                      </p>
                      <p className="text-soft">{describeRecovery({ decision, attempt })}</p>
                      {found.length > 0 && (
                        <Disclosure summary={`Found ${plural(found.length, "ledger row")}`}>
                          {() => <DataTree label="ledger rows" value={found} />}
                        </Disclosure>
                      )}
                    </li>
                  ),
                )}
              </ul>
            )}
          </StillRows>
        )}
      </List>
    </Card>
  );
}
