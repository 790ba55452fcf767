"use client";

import { useState } from "react";
import { toast } from "sonner";
import { agentSpec } from "@/lib/contracts/agent-spec";
import { useAgent } from "../_agents/agent-frame";
import { useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { formOf } from "./agent-form";
import { Editor } from "./editor";
import { ForMembers } from "./for-members";

export function EditAgent() {
  const api = useApi();
  const { canEdit } = useSession();
  const latest = useAgent();
  // The version that the form was filled from. A newer one must not replace what is being typed.
  const [base, setBase] = useState(latest);
  const [saves, setSaves] = useState(0);
  if (!canEdit) return <ForMembers />;

  return (
    <>
      {latest.version > base.version && (
        <Callout
          tone="warn"
          title={`Version ${latest.version} was saved while you were editing version ${base.version}.`}
        >
          <Button small onClick={() => setBase(latest)}>
            Discard my changes and load it
          </Button>
        </Callout>
      )}
      <Editor
        key={`${base.version}.${saves}`}
        agent={base}
        start={formOf(agentSpec.parse(base), base.remoteAuth)}
        onSave={async (input) => {
          const saved = await api.updateAgent({
            params: { id: base.id },
            body: { ...input, baseVersion: base.version },
          });
          setBase(saved);
          setSaves(saves + 1);
          toast.success(`Saved as version ${saved.version}.`);
        }}
      />
    </>
  );
}
