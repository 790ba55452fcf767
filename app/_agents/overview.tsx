"use client";

import { ListChecks } from "lucide-react";
import { Connectors } from "../_connectors/connectors";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { KeyList } from "../_keys/key-list";
import { TaskTable } from "../_tasks/task-table";
import { LinkButton } from "../_ui/button";
import { Card, Facts } from "../_ui/card";
import { CopyId } from "../_ui/copy";
import { Empty } from "../_ui/empty";
import { Time } from "../_ui/time";
import { useAgent } from "./agent-frame";
import { DeleteAgent } from "./delete-agent";
import { FirstSteps } from "./first-run";
import { describePrice, useChargesTokens } from "./price";
import { Publication } from "./publication";

export function AgentOverview() {
  const agent = useAgent();
  const { canEdit } = useSession();
  const chargesTokens = useChargesTokens(agent.runtime, agent.models);
  const tasks = useRead("listTasks", { query: { agentId: agent.id, limit: 8 } });

  return (
    <>
      <FirstSteps done={agent.activeKeys > 0 ? 2 : 1} />
      <Connectors agent={agent} />
      <KeyList agent={agent} />
      <Card
        flush
        title="Latest tasks"
        actions={
          <LinkButton small href={`/tasks?agentId=${agent.id}`}>
            See all
          </LinkButton>
        }
      >
        <Loaded query={tasks}>
          {({ items }) =>
            items.length > 0 ? (
              <TaskTable tasks={items} />
            ) : (
              <Empty icon={ListChecks} title="No tasks yet">
                They appear here as callers send them.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <div className="grid gap-5 md:grid-cols-2">
        <Card title="Details" actions={canEdit && <DeleteAgent agent={agent} />}>
          <Facts
            facts={{
              Id: <CopyId id={agent.id} name="agent id" />,
              Handle: <code>{agent.handle}</code>,
              Price: describePrice(agent.priceMicroUsd, chargesTokens),
              Skills: agent.skills.map(({ name }) => name).join(", "),
              Speaks: agent.protocol.olderVersions ? "A2A 1.0 and older versions" : "A2A 1.0 only",
              Created: <Time at={agent.createdAt} />,
            }}
          />
        </Card>
        <Publication agent={agent} />
      </div>
    </>
  );
}
