import { Rocket } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";
import { agentSpec } from "@/lib/contracts/agent-spec";
import type { Agent } from "@/lib/contracts/agents";
import type { Draft } from "@/lib/contracts/drafts";
import { Scores } from "../_cases/scores";
import { Diff } from "../_content/diff";
import { useApi, useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { FormDialog } from "../_forms/form-dialog";
import { Callout } from "../_ui/callout";
import { Opener } from "../_ui/opener";
import { Time } from "../_ui/time";
import { specLines } from "./spec-text";
import { useDraft } from "./use-draft";

interface DialogProps {
  agent: Agent;
  draft: Draft;
  onClose: () => void;
}

export function DraftNotice({ agent }: { agent: Agent }) {
  const { canEdit } = useSession();
  const draft = useDraft(agent).data;
  if (!draft) return null;
  return (
    <Callout tone="info" title={`Draft ${draft.revision} is not live`}>
      <div className="flex flex-wrap items-center gap-2">
        <p className="min-w-0 flex-1 basis-64">
          Saved <Time at={draft.savedAt} /> by {draft.authorEmail}. Only the playground, test runs and keys
          that are marked for it talk to the draft.
        </p>
        {canEdit && (
          <>
            <Opener small dialog={(close) => <DiscardDialog agent={agent} draft={draft} onClose={close} />}>
              Discard
            </Opener>
            <Opener
              small
              variant="primary"
              icon={Rocket}
              dialog={(close) => <PromoteDialog agent={agent} draft={draft} onClose={close} />}
            >
              Promote
            </Opener>
          </>
        )}
      </div>
    </Callout>
  );
}

function Changes({ agent, draft }: DialogProps) {
  const textOf = (spec: Agent | Draft) => specLines(agentSpec.parse(spec)).join("\n");
  return (
    <>
      <Diff before={textOf(agent)} after={textOf(draft)} />
      {draft.hasOwnCredentials && <p>The draft has credentials of its own.</p>}
    </>
  );
}

/** It acts on what it showed when it opened, or is refused. */
function PromoteDialog(props: DialogProps) {
  const api = useApi();
  const [shown] = useState(props);
  const { agent, draft } = shown;
  const runs = useRead("listTestRuns", { params: { id: agent.id } });

  async function promote() {
    const body = { baseVersion: agent.version, baseRevision: draft.revision };
    const { version } = await api.promoteDraft({ params: { id: agent.id }, body });
    toast.success(`Version ${version} is live.`);
  }

  return (
    <FormDialog
      title={`Promote draft ${draft.revision}?`}
      description={`Every caller gets it at once, in place of version ${agent.version}. You can roll back under Versions.`}
      action="Promote"
      onSubmit={promote}
      onClose={props.onClose}
    >
      <Changes {...shown} />
      <Loaded query={runs}>
        {({ items }) => {
          const run = items.find((each) => each.draft?.version === draft.revision);
          if (!run?.draft) return <Callout tone="warn" title="No test case has been run on this draft." />;
          return (
            <Callout tone={run.draft.passed === run.draft.total ? "good" : "warn"} title="Its latest results">
              <Scores run={run} />
            </Callout>
          );
        }}
      </Loaded>
    </FormDialog>
  );
}

function DiscardDialog(props: DialogProps) {
  const api = useApi();
  const [shown] = useState(props);
  const { agent, draft } = shown;
  return (
    <FormDialog
      danger
      title={`Discard draft ${draft.revision}?`}
      description="These changes are lost, and whoever talks to the draft gets the live version again."
      action="Discard draft"
      onSubmit={() => api.discardDraft({ params: { id: agent.id }, query: { baseRevision: draft.revision } })}
      onClose={props.onClose}
    >
      <Changes {...shown} />
    </FormDialog>
  );
}
