import type { Agent } from "@/lib/contracts/agents";
import type { Connector } from "@/lib/contracts/connectors";
import { useDraft } from "../_agents/use-draft";
import { useAll } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { Badge, type Tone } from "../_ui/badge";
import { Callout } from "../_ui/callout";
import { Card } from "../_ui/card";
import { plural } from "../_ui/format";
import { Table, TwoLines } from "../_ui/table";
import { Time } from "../_ui/time";
import { ConnectCommand } from "./command";
import { ConnectorTokens } from "./tokens";

const states: Record<Connector["state"], [string, Tone]> = {
  ready: ["Connected", "good"],
  leaving: ["Leaving", "info"],
  away: ["Reconnecting", "warn"],
};

export function Connectors({ agent }: { agent: Agent }) {
  const draft = useDraft(agent).data;
  const { runtime } = draft && agent.runtime.kind !== "connected" ? draft : agent;
  const isConnected = runtime.kind === "connected";
  const query = useAll(
    "listConnectors",
    { params: { id: agent.id } },
    { enabled: isConnected, refetchInterval: 2000 },
  );
  return (
    <>
      {isConnected && (
        <Card flush title="Connectors" description="The processes that do this agent's work.">
          <Loaded query={query}>
            {(connectors) =>
              connectors.length > 0 ? (
                <ConnectorTable connectors={connectors} />
              ) : (
                <div className="space-y-3 p-4">
                  <Callout tone="warn" title="Nothing is connected">
                    A task waits for {plural(runtime.maxWaitSeconds, "second")}, and then fails at no charge.
                    Make a token below, and run this wherever your code is.
                  </Callout>
                  <ConnectCommand />
                </div>
              )
            }
          </Loaded>
        </Card>
      )}
      <ConnectorTokens agentId={agent.id} isConnected={isConnected} />
    </>
  );
}

function ConnectorTable({ connectors }: { connectors: Connector[] }) {
  return (
    <Table
      label="Connectors"
      rows={connectors}
      columns={[
        {
          name: "Host",
          grow: true,
          cell: ({ host, source, codeVersion, loadError }) => (
            <TwoLines
              below={
                <span className="wrap-anywhere whitespace-normal">
                  {source} · <code className="font-mono">{codeVersion}</code>
                  {loadError && (
                    <span className="text-bad block">The latest edit was not loaded: {loadError}</span>
                  )}
                </span>
              }
            >
              {host}
            </TwoLines>
          ),
        },
        { name: "State", cell: ({ state }) => <Badge tone={states[state][1]}>{states[state][0]}</Badge> },
        { name: "Turns", from: "md", cell: ({ runningTurns, turns }) => `${runningTurns} of ${turns}` },
        { name: "Token", from: "md", cell: ({ tokenName }) => tokenName },
        { name: "Since", cell: ({ connectedAt }) => <Time at={connectedAt} /> },
      ]}
    />
  );
}
