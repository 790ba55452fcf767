"use client";

import { BellOff, SlidersHorizontal } from "lucide-react";
import type { AlertSettings, RaisedAlert } from "@/lib/contracts/alerts";
import { useAction, useApi, usePages, useRead } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { StillRows } from "../_data/still";
import * as codecs from "../_forms/codecs";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Badge } from "../_ui/badge";
import { Button } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { capitalize } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { PageHeader } from "../_ui/page-header";
import { actionsColumn, CellLink, Table, type Column } from "../_ui/table";
import { Time } from "../_ui/time";
import { Destinations } from "./destinations";

const stateTones = { open: "warn", dismissed: "neutral", resolved: "good" } as const;

const deliveryWords = {
  queued: "On its way to",
  delivered: "Sent to",
  retrying: "Still trying",
  "gave-up": "Gave up on",
};

const columns: Column<RaisedAlert>[] = [
  {
    name: "Alert",
    grow: true,
    cell: ({ text, path, deliveries }) => (
      <div className="wrap-anywhere whitespace-normal">
        <CellLink href={path}>{text}</CellLink>
        {deliveries.map(({ destinationId, state, host, error }) => (
          <p key={destinationId} className={error ? "text-bad text-xs" : "text-muted text-xs"}>
            {deliveryWords[state]} {host}. {error}
          </p>
        ))}
      </div>
    ),
  },
  { name: "State", cell: ({ state }) => <Badge tone={stateTones[state]}>{capitalize(state)}</Badge> },
  { name: "Raised", from: "sm", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function Alerts() {
  const api = useApi();
  const { canEdit } = useSession();
  const alerts = usePages("listRaisedAlerts", { query: { limit: 20 } }, { refetchInterval: 3000 });
  const settings = useRead("getAlertSettings", {}).data;
  const dismiss = useAction((id: string) => api.dismissAlert({ params: { id } }));
  const actions = actionsColumn(({ id, state }: RaisedAlert) => (
    <Button small className={state === "open" ? undefined : "invisible"} onClick={() => dismiss.mutate(id)}>
      Dismiss
    </Button>
  ));

  return (
    <>
      <PageHeader
        title="Alerts"
        description="Budgets that run out, agents that fail or go offline, and tool calls that wait for approval."
        actions={
          canEdit && (
            <Opener
              icon={SlidersHorizontal}
              disabled={!settings}
              dialog={(close) => settings && <SettingsDialog settings={settings} onClose={close} />}
            >
              Thresholds
            </Opener>
          )
        }
      />
      {/* Above the alerts, where a new one cannot move it. */}
      {canEdit && <Destinations />}
      <Card flush title="Raised">
        <List
          query={alerts}
          empty={
            <Empty icon={BellOff} title="No alerts">
              They appear here, whether or not they are also sent to a URL.
            </Empty>
          }
        >
          {(latest) => (
            <StillRows rows={latest} idOf={({ id }) => id}>
              {(rows) => <Table label="Alerts" rows={rows} columns={[...columns, canEdit && actions]} />}
            </StillRows>
          )}
        </List>
      </Card>
    </>
  );
}

function SettingsDialog({ settings, onClose }: { settings: AlertSettings; onClose: () => void }) {
  const api = useApi();
  const whole = { inputMode: "numeric", codec: codecs.number } as const;
  return (
    <FormDialog
      title="Thresholds"
      description="When this workspace's alerts are raised."
      action="Save"
      values={settings}
      onSubmit={(body) => api.updateAlertSettings({ body })}
      onClose={onClose}
    >
      <TextField {...whole} name="thresholdPercent" label="Percent of a budget spent" />
      <TextField {...whole} name="failuresInARow" label="Tasks failed in a row" />
      <TextField {...whole} name="offlineSeconds" label="Seconds without a connector" />
    </FormDialog>
  );
}
