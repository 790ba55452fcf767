"use client";

import { RotateCcw } from "lucide-react";
import { useState } from "react";
import type { AgentVersion } from "@/lib/contracts/agents";
import { Diff } from "../_content/diff";
import { useAll } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge } from "../_ui/badge";
import { Card } from "../_ui/card";
import { Opener } from "../_ui/opener";
import { PickList } from "../_ui/pick-list";
import { Time } from "../_ui/time";
import { useAgent } from "./agent-frame";
import { RollBackDialog } from "./roll-back-dialog";
import { specLines } from "./spec-text";

const textOf = (version?: AgentVersion) => (version ? specLines(version.spec).join("\n") : "");

export function AgentVersions() {
  const { id } = useAgent();
  return (
    <Loaded query={useAll("listAgentVersions", { params: { id } })}>
      {(versions) => <History key={versions.length} versions={versions} />}
    </Loaded>
  );
}

function History({ versions }: { versions: AgentVersion[] }) {
  const agent = useAgent();
  const { canEdit } = useSession();
  const [picked, pick] = useState<number>();
  const number = picked ?? agent.version;
  const numbered = (wanted: number) => versions.find((version) => version.number === wanted);
  const shown = numbered(number);

  const rollBackDialog = (close: () => void) =>
    shown && (
      <RollBackDialog agent={agent} version={shown} onClose={close}>
        <Diff before={textOf(numbered(agent.version))} after={textOf(shown)} />
      </RollBackDialog>
    );

  return (
    <div className="grid items-start gap-5 md:grid-cols-[18rem_minmax(0,1fr)]">
      <Card flush>
        <PickList
          label="Versions"
          items={versions}
          idOf={(version) => version.number}
          picked={number}
          onPick={pick}
        >
          {(version) => (
            <>
              <span className="flex items-center gap-2 font-medium">
                Version {version.number}
                {version.number === agent.version && <Badge tone="good">Current</Badge>}
              </span>
              <span className="text-muted mt-0.5 block truncate text-xs">
                <Time at={version.createdAt} /> by {version.authorEmail}
              </span>
            </>
          )}
        </PickList>
      </Card>
      <Card
        title={number === 1 ? "The first version" : `Changes from version ${number - 1} to ${number}`}
        actions={
          canEdit &&
          number !== agent.version && (
            <Opener small icon={RotateCcw} dialog={rollBackDialog}>
              Roll back to version {number}
            </Opener>
          )
        }
      >
        <Diff before={textOf(numbered(number - 1))} after={textOf(shown)} />
      </Card>
    </div>
  );
}
