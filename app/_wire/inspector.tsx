"use client";

import { KeyRound, Radio, Square } from "lucide-react";
import { useState } from "react";
import { isCallersKey, type Key, type WireExchange } from "@/lib/contracts/keys";
import { useAgent } from "../_agents/agent-frame";
import { useAction, useAll, useApi } from "../_data/api";
import { SelectFilter } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Still, StillRows, useStill } from "../_data/still";
import { useFilters } from "../_data/use-filters";
import { Badge } from "../_ui/badge";
import { Button, LinkButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatDuration } from "../_ui/format";
import { PickList } from "../_ui/pick-list";
import { optionsOf, Select, type Options } from "../_ui/select";
import { Time, useClock } from "../_ui/time";
import { Exchange, Outcome } from "./exchange";
import { summarize } from "./summary";

const spans: Options = [
  ["15", "For 15 minutes"],
  ["60", "For an hour"],
  ["1440", "For a day"],
];

const msLeft = ({ inspectUntil }: Key, now: number) =>
  inspectUntil ? Math.max(0, Date.parse(inspectUntil) - now) : 0;

export function Inspector() {
  const agent = useAgent();
  const filters = useFilters(["keyId"]);
  const noKeys = (
    <Card flush>
      <Empty
        icon={KeyRound}
        title="No keys to inspect"
        action={<LinkButton href={`/agents/${agent.id}`}>Go to its keys</LinkButton>}
      >
        The inspector shows the exact requests of one key, and Berth's replies.
      </Empty>
    </Card>
  );

  return (
    <List query={useAll("listAgentKeys", { params: { id: agent.id } })} empty={noKeys}>
      {(keys) => {
        const key =
          keys.find(({ id }) => id === filters.values.keyId) ??
          keys.find(({ inspectUntil }) => inspectUntil) ??
          keys.find((key) => key.status === "active" && isCallersKey(key)) ??
          keys[0];
        const choose = (keyId: string) => filters.set({ keyId });
        return (
          key && (
            <>
              <div className="flex flex-wrap items-center gap-2">
                <SelectFilter label="Key" value={key.id} options={optionsOf(keys)} onChange={choose} />
                <Switch target={key} onSwitch={() => choose(key.id)} />
              </div>
              <Exchanges key={key.id} target={key} />
            </>
          )
        );
      }}
    </List>
  );
}

function Switch({ target, onSwitch }: { target: Key; onSwitch: () => void }) {
  const api = useApi();
  const { canEdit } = useSession();
  const [span, setSpan] = useState("15");
  const left = useClock((now) => msLeft(target, now));
  const record = useAction((minutes: number) => {
    onSwitch();
    return api.setInspector({ params: { id: target.id }, body: { minutes } });
  });

  if (left > 0) {
    return (
      <>
        {canEdit && (
          <Button icon={Square} busy={record.isPending} onClick={() => record.mutate(0)}>
            Stop recording
          </Button>
        )}
        <Badge tone="bad">
          <Radio className="motion-safe:animate-pulse" />
          <span className="tabular-nums">Recording for {formatDuration(left)} more</span>
        </Badge>
      </>
    );
  }
  return (
    canEdit && (
      <>
        <Select
          aria-label="How long"
          options={spans}
          value={span}
          onChange={(event) => setSpan(event.target.value)}
        />
        <Button
          variant="primary"
          icon={Radio}
          busy={record.isPending}
          onClick={() => record.mutate(Number(span))}
        >
          Start recording
        </Button>
      </>
    )
  );
}

function Exchanges({ target }: { target: Key }) {
  const recording = useClock((now) => msLeft(target, now) > 0);
  const query = useAll(
    "listExchanges",
    { params: { id: target.id } },
    { refetchInterval: recording ? 1500 : undefined },
  );
  const empty = (
    <Card flush>
      <Empty icon={Radio} title={recording ? "Waiting for a request" : "Nothing recorded"}>
        While it records, the inspector keeps this key's requests and replies, refused ones included, with
        credentials masked.
      </Empty>
    </Card>
  );

  return (
    <List query={query} empty={empty}>
      {(exchanges) => (
        <div className="grid grid-cols-1 items-start gap-5 md:grid-cols-[18rem_minmax(0,1fr)]">
          <Picker exchanges={exchanges} keyId={target.id} />
        </div>
      )}
    </List>
  );
}

/** Shows the newest exchange until one is picked. That one stays, even once Berth has dropped it. */
function Picker({ exchanges, keyId }: { exchanges: WireExchange[]; keyId: string }) {
  const [chosen, choose] = useState<WireExchange>();
  const picked = chosen ? (exchanges.find(({ id }) => id === chosen.id) ?? chosen) : exchanges[0];
  return (
    <>
      <Card flush>
        <StillRows rows={exchanges} idOf={({ id }) => id}>
          {(rows) => (
            <PickList
              label="Requests"
              items={rows}
              idOf={({ id }) => id}
              picked={picked?.id}
              onPick={(pickedId) => choose(rows.find(({ id }) => id === pickedId))}
            >
              {({ record, createdAt }) => (
                <>
                  <span className="flex items-center justify-between gap-2">
                    <span className="truncate font-medium">{summarize(record).name}</span>
                    <Outcome record={record} />
                  </span>
                  <span className="text-muted text-xs">
                    <Time at={createdAt} />
                    {record.hints.length > 0 && <span className="text-warn"> · has a hint</span>}
                  </span>
                </>
              )}
            </PickList>
          )}
        </StillRows>
      </Card>
      <Still>{picked && <Picked latest={picked} keyId={keyId} />}</Still>
    </>
  );
}

function Picked({ latest, keyId }: { latest: WireExchange; keyId: string }) {
  const exchange = useStill(latest);
  return <Exchange key={exchange.id} exchange={exchange} keyId={keyId} />;
}
