"use client";

import { LogOut, Pencil, Trash2 } from "lucide-react";
import { useApi, useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { reloadAt, useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Card, Facts } from "../_ui/card";
import { CopyId } from "../_ui/copy";
import { capitalize } from "../_ui/format";
import { Losses } from "../_ui/losses";
import { Opener } from "../_ui/opener";
import { Invitations, Members } from "./team";

export function WorkspaceSettings() {
  const api = useApi();
  const { workspace, isOwner } = useSession();

  const renameDialog = (close: () => void) => (
    <FormDialog
      title="Rename the workspace"
      action="Save"
      values={{ name: workspace.name }}
      onSubmit={(body) => api.renameWorkspace({ body })}
      onClose={close}
    >
      <TextField name="name" label="Name" />
    </FormDialog>
  );
  const leaveDialog = (close: () => void) => (
    <FormDialog
      danger
      title={`Leave ${workspace.name}?`}
      description="Your API tokens for it stop working, and you need a new invitation to come back."
      action="Leave workspace"
      onSubmit={() => api.leaveWorkspace().then(() => reloadAt("/agents"))}
      onClose={close}
    />
  );

  return (
    <>
      <Card
        title="Workspace"
        actions={
          isOwner && (
            <Opener small icon={Pencil} dialog={renameDialog}>
              Rename
            </Opener>
          )
        }
      >
        <Facts
          facts={{
            Name: workspace.name,
            "Your role": capitalize(workspace.role),
            Id: <CopyId id={workspace.id} name="workspace id" />,
          }}
        />
      </Card>
      <Members />
      {isOwner && <Invitations />}
      <Card
        title={isOwner ? "Leave or delete" : "Leave"}
        description="A workspace always keeps at least one owner."
        actions={
          <>
            <Opener small icon={LogOut} dialog={leaveDialog}>
              Leave workspace
            </Opener>
            {isOwner && (
              <Opener
                small
                variant="danger"
                icon={Trash2}
                dialog={(close) => <DeleteDialog onClose={close} />}
              >
                Delete workspace
              </Opener>
            )}
          </>
        }
      />
    </>
  );
}

function DeleteDialog({ onClose }: { onClose: () => void }) {
  const api = useApi();
  const { workspace } = useSession();
  const preview = useRead("previewWorkspaceDeletion", {});
  return (
    <FormDialog
      danger
      title={`Delete ${workspace.name}?`}
      description="Open tasks are canceled, and every caller loses access at once."
      action="Delete workspace"
      disabled={!preview.data}
      values={{ name: "" }}
      onSubmit={(query) => api.deleteWorkspace({ query }).then(() => reloadAt("/agents"))}
      onClose={onClose}
    >
      <Loaded query={preview}>
        {(counts) => (
          <Losses
            counts={[
              [counts.agents, "agent"],
              [counts.activeKeys, "active key"],
              [counts.tasks, "task"],
              [counts.ledgerEntries, "ledger entry", "ledger entries"],
              [counts.providers, "model provider"],
              [counts.mcpServers, "MCP server"],
              [counts.members, "membership"],
            ]}
          />
        )}
      </Loaded>
      <TextField name="name" label="Type the workspace's name to confirm" />
    </FormDialog>
  );
}
