import { useState } from "react";
import type { Me } from "@/lib/contracts/accounts";
import { signOut } from "../_auth/sign-in";
import { reloadAt } from "../_data/session";
import { Button } from "../_ui/button";
import { Doorway } from "./doorway";
import { NewWorkspaceDialog } from "./new-workspace-dialog";

export function NoWorkspace({ me }: { me: Me }) {
  const [creating, setCreating] = useState(false);
  return (
    <Doorway
      title={me.workspace ? "You are no longer in this workspace" : "You have no workspace"}
      description="Create one, or ask an owner for an invitation link."
    >
      <div className="grid gap-2">
        <Button variant="primary" onClick={() => setCreating(true)}>
          New workspace
        </Button>
        {me.workspace && <Button onClick={() => reloadAt("/agents")}>Go to another of yours</Button>}
        <Button onClick={signOut}>Sign out</Button>
      </div>
      {creating && <NewWorkspaceDialog onClose={() => setCreating(false)} />}
    </Doorway>
  );
}
