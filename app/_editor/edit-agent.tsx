"use client";

import { useState } from "react";
import { toast } from "sonner";
import { agentSpec } from "@/lib/contracts/agent-spec";
import { useAgent } from "../_agents/agent-frame";
import { useApi } from "../_data/api";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { formOf } from "./agent-form";
import { Editor } from "./editor";

export function EditAgent() {
  const api = useApi();
  const latest = useAgent();
  // The version that the form was filled from. A newer one must not replace what is being typed.
  const [base, setBase] = useState(latest);
  const [saves, setSaves] = useState(0);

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
