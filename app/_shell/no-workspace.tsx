import { useState } from "react";
import type { Me } from "@/lib/contracts/accounts";
import { useSignOut } from "../_auth/sign-in";
import { reloadAt } from "../_data/session";
import { Button } from "../_ui/button";
import { Doorway } from "./doorway";
import { NewWorkspaceDialog } from "./new-workspace-dialog";

export function NoWorkspace({ me }: { me: Me }) {
  const [creating, setCreating] = useState(false);
  const signOut = useSignOut();
  return (
    <Doorway
      title={me.workspace ? "You are no longer in this workspace" : "You have no workspace"}
      description="Create one, or ask an owner for an invitation link."
      footer={`Signed in as ${me.email}`}
    >
      <div className="grid gap-2">
        <Button variant="primary" onClick={() => setCreating(true)}>
          New workspace
        </Button>
        {me.workspace && <Button onClick={() => reloadAt("/agents")}>Go to another of yours</Button>}
        <Button busy={signOut.isPending} onClick={() => signOut.mutate()}>
          Sign out
        </Button>
      </div>
      {creating && <NewWorkspaceDialog onClose={() => setCreating(false)} />}
    </Doorway>
  );
}
