"use client";

import { useQueryClient } from "@tanstack/react-query";
import { useSearchParams } from "next/navigation";
import { useEffect, useState } from "react";
import { useFormState } from "react-hook-form";
import { toast } from "sonner";
import { agentSpec } from "@/lib/contracts/agent-spec";
import type { Agent, AgentInput } from "@/lib/contracts/agents";
import { useAgent } from "../_agents/agent-frame";
import { useDraft } from "../_agents/use-draft";
import { useApi } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Link } from "../_ui/link";
import { formOf } from "./agent-form";
import { Editor } from "./editor";
import { ForMembers } from "./for-members";

/** Edits the draft where there is one, unless the address says `?live`. */
export function EditAgent() {
  const { canEdit } = useSession();
  const agent = useAgent();
  const draft = useDraft(agent);
  const isLive = useSearchParams().has("live");
  if (!canEdit) return <ForMembers />;
  return (
    <Loaded query={draft}>
      {(draft) => (
        <Editing
          key={String(isLive)}
          latest={
            draft && !isLive
              ? { ...agent, ...draft, draftRevision: draft.revision }
              : { ...agent, draftRevision: null }
          }
        />
      )}
    </Loaded>
  );
}

/** With `draftRevision`, the fields of `latest` are the draft's. */
function Editing({ latest }: { latest: Agent }) {
  const api = useApi();
  const client = useQueryClient();
  const agent = useAgent();
  const params = { id: agent.id };
  // What the form was filled from. Something newer must not replace what is being typed.
  const [base, setBase] = useState(latest);
  const [saves, setSaves] = useState(0);
  const { version, draftRevision: revision } = base;

  function refill(saved: Agent, message: string) {
    setBase(saved);
    setSaves(saves + 1);
    toast.success(message);
  }

  async function saveLive(input: AgentInput) {
    const saved = await api.updateAgent({ params, body: { ...input, baseVersion: version } });
    refill({ ...saved, draftRevision: null }, `Saved as version ${saved.version}.`);
  }

  async function saveDraft(input: AgentInput) {
    const seen = revision ? { baseRevision: revision } : { baseRevision: 0, baseVersion: version };
    const saved = await api.saveDraft({ params, body: { ...input, ...seen } });
    const draftRevision = saved.revision;
    client.setQueryData(["getAgent", { params }], { ...agent, draftRevision });
    refill({ ...agent, ...saved, draftRevision }, `Saved as draft ${draftRevision}.`);
  }

  const load = () => setBase(latest);
  return (
    <Editor
      key={`${version}.${revision}.${saves}`}
      agent={base}
      start={formOf(agentSpec.parse(base), base.remoteAuth)}
      onSave={revision ? saveDraft : saveLive}
      onSaveDraft={revision || agent.draftRevision ? undefined : saveDraft}
    >
      {agent.draftRevision && (
        <p className="text-muted">
          You are editing {revision ? "the draft" : "the live version"}.{" "}
          {!revision === !latest.draftRevision && (
            <Link className="link" href={`/agents/${agent.id}/edit${revision ? "?live" : ""}`}>
              Edit {revision ? "the live version" : "the draft"} instead
            </Link>
          )}
        </p>
      )}
      {!revision && agent.version > version && (
        <Outdated
          title={`Version ${agent.version} was saved while you were editing version ${version}.`}
          onLoad={load}
        />
      )}
      {(latest.draftRevision ?? 0) > (revision ?? 0) && (
        <Outdated title={`Draft ${latest.draftRevision} was saved while you were editing.`} onLoad={load} />
      )}
      {revision && !agent.draftRevision && !latest.draftRevision && <DraftEnded onLoad={load} />}
    </Editor>
  );
}

const Outdated = ({ title, onLoad }: { title: string; onLoad: () => void }) => (
  <Callout tone="warn" title={title}>
    <Button small onClick={onLoad}>
      Discard my changes and load it
    </Button>
  </Callout>
);

/** With nothing typed there is nothing to lose, so the live version is loaded at once. */
function DraftEnded({ onLoad }: { onLoad: () => void }) {
  const isEdited = Object.keys(useFormState().dirtyFields).length > 0;
  useEffect(() => void (isEdited || onLoad()), [isEdited, onLoad]);
  return (
    isEdited && (
      <Outdated
        title="The draft has been promoted or discarded. Only the live version is left."
        onLoad={onLoad}
      />
    )
  );
}
