import { Pencil, Plus, RotateCw, Send, Trash2 } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";
import { alertTypes, type AlertDestination, type AlertType } from "@/lib/contracts/alerts";
import { useAction, useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { ChoicesField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Button } from "../_ui/button";
import { Card } from "../_ui/card";
import { MenuItem, RowMenu } from "../_ui/menu";
import { Opener } from "../_ui/opener";
import { SecretDialog } from "../_ui/secret-dialog";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";

const typeNames: Record<AlertType, string> = {
  "budget.threshold": "Budget nearly spent",
  "budget.exhausted": "Budget used up",
  "agent.failing": "Agent failing",
  "agent.offline": "Agent offline",
  "approval.waiting": "Approval waiting",
};

/** The rest of a chat's URL is its credential, which is not for a shared screen. */
const hostOf = ({ url }: AlertDestination) => new URL(url).host;

const destinationColumn: Column<AlertDestination> = {
  name: "Destination",
  grow: true,
  cell: (destination) => {
    const { events } = destination;
    const names =
      events.length === alertTypes.length ? "All alerts" : events.map((type) => typeNames[type]).join(", ");
    return <TwoLines below={names}>{hostOf(destination)}</TwoLines>;
  },
};

export function Destinations() {
  const api = useApi();
  const [secret, setSecret] = useState<string>();
  const [open, setOpen] = useState<{ action: "edit" | "rotate" | "delete"; target: AlertDestination }>();
  const close = () => setOpen(undefined);
  const test = useAction(async (id: string) => {
    const result = await api.testAlertDestination({ params: { id } });
    if (result.ok) toast.success("The test was delivered.");
    else toast.error(`The test failed. ${result.error}`);
  });

  const actions = actionsColumn((target: AlertDestination) => (
    <>
      <Button
        small
        icon={Send}
        busy={test.isPending && test.variables === target.id}
        onClick={() => test.mutate(target.id)}
      >
        Send a test
      </Button>
      <RowMenu name={hostOf(target)}>
        <MenuItem icon={Pencil} onSelect={() => setOpen({ action: "edit", target })}>
          Edit
        </MenuItem>
        <MenuItem icon={RotateCw} onSelect={() => setOpen({ action: "rotate", target })}>
          Replace the secret
        </MenuItem>
        <MenuItem danger icon={Trash2} onSelect={() => setOpen({ action: "delete", target })}>
          Delete
        </MenuItem>
      </RowMenu>
    </>
  ));

  return (
    <>
      <Card
        flush
        title="Destinations"
        actions={
          <Opener
            small
            icon={Plus}
            dialog={(close) => <DestinationDialog onSecret={setSecret} onClose={close} />}
          >
            Add destination
          </Opener>
        }
      >
        <List
          query={usePages("listAlertDestinations", {})}
          empty={
            <p className="text-muted p-4">None yet. Add a Slack incoming webhook, or a URL of your own.</p>
          }
        >
          {(rows) => <Table label="Destinations" rows={rows} columns={[destinationColumn, actions]} />}
        </List>
      </Card>
      {secret && (
        <SecretDialog
          title="Alerts are signed with this"
          secrets={{ "Signing secret": secret }}
          onClose={() => setSecret(undefined)}
        />
      )}
      {open?.action === "edit" && (
        <DestinationDialog target={open.target} onSecret={setSecret} onClose={close} />
      )}
      {open?.action === "rotate" && (
        <FormDialog
          danger
          title={`Replace the secret of ${hostOf(open.target)}?`}
          description="From now on alerts are signed with the new one alone. Those that the receiver refuses meanwhile are tried again."
          action="Replace the secret"
          onSubmit={async () =>
            setSecret((await api.rotateAlertDestination({ params: { id: open.target.id } })).secret)
          }
          onClose={close}
        />
      )}
      {open?.action === "delete" && (
        <FormDialog
          danger
          title={`Delete ${hostOf(open.target)}?`}
          description="It is sent nothing more. Alerts still appear on this page."
          action="Delete destination"
          onSubmit={() => api.deleteAlertDestination({ params: { id: open.target.id } })}
          onClose={close}
        />
      )}
    </>
  );
}

interface DestinationDialogProps {
  target?: AlertDestination;
  onSecret: (secret: string) => void;
  onClose: () => void;
}

function DestinationDialog({ target, onSecret, onClose }: DestinationDialogProps) {
  const api = useApi();
  return (
    <FormDialog
      title={target ? `Edit ${hostOf(target)}` : "Add a destination"}
      action={target ? "Save" : "Add destination"}
      values={{ url: target?.url ?? "", events: target?.events ?? [...alertTypes] }}
      onSubmit={async (body) =>
        target
          ? api.updateAlertDestination({ params: { id: target.id }, body })
          : onSecret((await api.createAlertDestination({ body })).secret)
      }
      onClose={onClose}
    >
      <TextField
        name="url"
        label="URL"
        inputMode="url"
        placeholder="https://hooks.slack.com/services/…"
        hint="Each alert is signed JSON, with a line of text that a chat shows."
      />
      <ChoicesField name="events" label="Send it" options={Object.entries(typeNames)} />
    </FormDialog>
  );
}
