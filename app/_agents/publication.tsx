import type { Agent } from "@/lib/contracts/agents";
import { useAction, useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Button } from "../_ui/button";
import { Card } from "../_ui/card";
import { LabeledCheckbox } from "../_ui/checkbox";
import { CopyField } from "../_ui/copy";
import { Opener } from "../_ui/opener";

const slugOf = (name: string) => (name.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");

export function Publication({ agent }: { agent: Agent }) {
  const api = useApi();
  const { canEdit, me } = useSession();
  const publish = (slug: string | null) => api.publishAgent({ params: { id: agent.id }, body: { slug } });
  const withdraw = useAction(() => publish(null), "The Card is private again.");
  const setRoot = useAction((root: boolean) =>
    api.setRootAgent({ body: { slug: root ? agent.slug : null } }),
  );

  const publishDialog = (close: () => void) => (
    <FormDialog
      title="Make the Card public"
      description="Anybody who can reach Berth will see this agent's name, description and skills. Calling it still takes a key."
      action="Make public"
      values={{ slug: slugOf(agent.name) }}
      onSubmit={({ slug }) => publish(slug)}
      onClose={close}
    >
      <TextField name="slug" label="Slug" hint="The last part of the public Card's URL." />
    </FormDialog>
  );

  const action = agent.slug ? (
    <Button small busy={withdraw.isPending} onClick={() => withdraw.mutate()}>
      Make private
    </Button>
  ) : (
    <Opener small dialog={publishDialog}>
      Make public
    </Opener>
  );

  return (
    <Card title="Visibility" actions={canEdit && action}>
      {agent.publicCardUrl ? (
        <>
          <CopyField label="Public Card" value={agent.publicCardUrl} />
          {me.isAdmin && (
            <LabeledCheckbox
              label="Serve it at the root"
              hint="At /.well-known/agent-card.json, for clients that know only the host. One agent can be there."
              checked={setRoot.isPending ? setRoot.variables : agent.isRoot}
              onChange={({ target }) => setRoot.mutate(target.checked)}
            />
          )}
        </>
      ) : (
        <p className="text-muted">
          This agent is private. Without a key or a key's Card URL, nobody can learn that it exists.
        </p>
      )}
    </Card>
  );
}
