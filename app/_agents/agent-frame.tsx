"use client";

import { useParams } from "next/navigation";
import { createContext, use, type ReactNode } from "react";
import type { Agent } from "@/lib/contracts/agents";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge } from "../_ui/badge";
import { PageHeader } from "../_ui/page-header";
import { LinkTabs } from "../_ui/tabs";
import { DraftNotice } from "./draft";
import { PauseButton, PausedNotice } from "./pause";
import { RuntimeBadge } from "./runtime-badge";

const AgentContext = createContext<Agent | null>(null);

export function useAgent(): Agent {
  const agent = use(AgentContext);
  if (!agent) throw new Error("This component belongs inside <AgentFrame>.");
  return agent;
}

/** The header and tabs that an agent's pages share. */
export function AgentFrame({ children }: { children: ReactNode }) {
  const { id } = useParams<{ id: string }>();
  const { canEdit } = useSession();
  const base = `/agents/${id}`;
  return (
    <Loaded query={useRead("getAgent", { params: { id } })}>
      {(agent) => (
        <AgentContext value={agent}>
          <PageHeader
            back={{ href: "/agents", label: "Agents" }}
            title={agent.name}
            description={agent.description}
            actions={canEdit && <PauseButton agent={agent} />}
            badges={
              <>
                <RuntimeBadge runtime={agent.runtime} />
                <Badge>Version {agent.version}</Badge>
                {agent.slug && <Badge tone="info">Public</Badge>}
              </>
            }
          />
          {agent.pausedAt && <PausedNotice since={agent.pausedAt} />}
          <DraftNotice key={agent.id} agent={agent} />
          <LinkTabs
            label="Agent"
            links={{
              Overview: base,
              ...(canEdit && { Edit: `${base}/edit`, Playground: `${base}/playground` }),
              Tests: `${base}/tests`,
              Triggers: `${base}/triggers`,
              Versions: `${base}/versions`,
              Inspector: `${base}/inspector`,
            }}
          />
          {children}
        </AgentContext>
      )}
    </Loaded>
  );
}
