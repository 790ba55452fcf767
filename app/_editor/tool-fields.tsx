import { Plus, RotateCw } from "lucide-react";
import { useController } from "react-hook-form";
import type { McpServer } from "@/lib/contracts/mcp-servers";
import { useAll, useRead } from "../_data/api";
import { messageOf } from "../_data/errors";
import { ChoicesField, FieldGroup } from "../_forms/fields";
import { McpServerDialog } from "../_settings/mcp-server-dialog";
import { Button, IconButton } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { LabeledCheckbox } from "../_ui/checkbox";
import { Skeleton } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { optionsOf } from "../_ui/select";
import type { AgentForm } from "./agent-form";

type Tool = AgentForm["runtime"]["tools"][number];

export function ToolFields() {
  const { value: tools, onChange } = useController<AgentForm, "runtime.tools">({
    name: "runtime.tools",
  }).field;
  const servers = useAll("listMcpServers", {}).data;
  const kept = tools.filter(({ serverId }) => servers?.some(({ id }) => id === serverId) ?? true);

  return (
    <FieldGroup
      name="runtime.tools"
      label="Tools"
      hint="A tool that needs approval pauses the task until somebody here allows that one call."
    >
      {servers?.map((server) => (
        <ServerTools key={server.id} server={server} tools={tools} onChange={onChange} />
      ))}
      <div className="flex flex-wrap gap-2">
        <Opener small icon={Plus} dialog={(close) => <McpServerDialog onClose={close} />}>
          Add MCP server
        </Opener>
        {kept.length < tools.length && (
          <Button small variant="danger" onClick={() => onChange(kept)}>
            Remove the tools of deleted servers
          </Button>
        )}
      </div>
    </FieldGroup>
  );
}

function ServerTools({
  server,
  tools,
  onChange,
}: {
  server: McpServer;
  tools: Tool[];
  onChange: (tools: Tool[]) => void;
}) {
  const test = useRead("testMcpServer", { params: { id: server.id } }, { staleTime: "static" });
  const problem = test.error ? messageOf(test.error) : test.data?.ok === false && test.data.error;
  const offered = test.data?.ok ? test.data.tools : [];
  const chosen = tools.filter(({ serverId }) => serverId === server.id);
  // A chosen tool stays listed while its server is down, or after the server drops it.
  const names = new Set([...offered, ...chosen].map(({ name }) => name));

  return (
    <div role="group" aria-label={server.name} className="divide-y overflow-clip rounded-lg border">
      <div className="bg-sunken flex items-center justify-between py-1 pr-1 pl-3">
        <p className="text-soft truncate text-xs font-medium">{server.name}</p>
        <IconButton
          icon={RotateCw}
          label={`List the tools of ${server.name} again`}
          onClick={() => test.refetch()}
        />
      </div>
      {test.isPending && <Skeleton />}
      {problem && (
        <div className="p-2">
          <Callout tone="warn" title={problem} />
        </div>
      )}
      {[...names].map((name) => {
        const tool = chosen.find((other) => other.name === name);
        return (
          <div key={name} className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2 px-3 py-2">
            <div className="min-w-0 flex-1 basis-48">
              <LabeledCheckbox
                label={name}
                hint={offered.find((other) => other.name === name)?.description}
                checked={!!tool}
                onChange={() =>
                  onChange(
                    tool
                      ? tools.filter((other) => other !== tool)
                      : [...tools, { serverId: server.id, name, needsApproval: false }],
                  )
                }
              />
            </div>
            {tool && (
              <LabeledCheckbox
                label="Needs approval"
                aria-label={`${name} needs approval`}
                checked={tool.needsApproval}
                onChange={({ target }) =>
                  onChange(
                    tools.map((other) =>
                      other === tool ? { ...tool, needsApproval: target.checked } : other,
                    ),
                  )
                }
              />
            )}
          </div>
        );
      })}
    </div>
  );
}

export function DelegateFields({ selfId }: { selfId?: string }) {
  const others = useAll("listAgents", {}).data?.filter(({ id }) => id !== selfId);
  if (!others) return null;
  return (
    <ChoicesField
      name="runtime.delegateAgentIds"
      label="Agents that it may call"
      options={optionsOf(others)}
      hint={
        others.length > 0
          ? "Each call is a child task, whose cost rolls up into this agent's."
          : "There are no other agents in this workspace yet."
      }
    />
  );
}
