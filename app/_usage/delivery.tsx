import { RotateCw } from "lucide-react";
import { toast } from "sonner";
import type { Attempt, Delivery } from "@/lib/contracts/deliveries";
import { Body } from "../_content/body";
import { useAction, useApi, useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge, type Tone } from "../_ui/badge";
import { Button, IconButton } from "../_ui/button";
import { Facts } from "../_ui/card";
import { CopyId } from "../_ui/copy";
import { Dialog } from "../_ui/dialog";
import { formatDuration, formatMoment, shortId } from "../_ui/format";
import { Link } from "../_ui/link";
import { Tabs } from "../_ui/tabs";
import { useClock } from "../_ui/time";
import { redeliver } from "./redeliver";

export const deliveryLooks: Record<Delivery["state"], { name: string; tone: Tone; meaning?: string }> = {
  delivered: { name: "Delivered", tone: "good" },
  retrying: { name: "Retrying", tone: "warn", meaning: "The webhook's later events wait for this one." },
  "gave-up": {
    name: "Gave up",
    tone: "bad",
    meaning: "Berth has stopped trying. Redeliver it, and the webhook's later events follow.",
  },
  stopped: {
    name: "Stopped",
    tone: "neutral",
    meaning: "The caller deleted or replaced the webhook, or its key was revoked or has expired.",
  },
};

export const nameOf = ({ taskId, seq }: Delivery) => `Task ${shortId(taskId)}, event ${seq}`;

export function DeliveryBadge({ delivery: { state, error, httpStatus } }: { delivery: Delivery }) {
  const { name, tone } = deliveryLooks[state];
  return <Badge tone={tone}>{[name, !error && httpStatus].filter(Boolean).join(" ")}</Badge>;
}

export function NextRetry({ at }: { at: string }) {
  return useClock((now) =>
    Date.parse(at) - now >= 1000 ? `in ${formatDuration(Date.parse(at) - now)}` : "now",
  );
}

export function RedeliverButton({ delivery, spelled }: { delivery: Delivery; spelled?: boolean }) {
  const api = useApi();
  const { canEdit } = useSession();
  const again = useAction(async () => {
    const attempt = await redeliver(api, delivery.id);
    if (!attempt) toast.info("It is queued, and no worker has tried it yet.");
    else if (attempt.error) toast.error(`The redelivery failed. ${attempt.error}`);
    else toast.success(`Delivered. The endpoint answered ${attempt.httpStatus}.`);
  });
  if (!canEdit) return null;
  const props = {
    icon: RotateCw,
    disabled: again.isPending || delivery.state === "stopped",
    onClick: () => again.mutate(),
  };
  return spelled ? (
    <Button {...props} busy={again.isPending}>
      Redeliver
    </Button>
  ) : (
    <IconButton {...props} label="Redeliver" />
  );
}

export function DeliveryDialog({ delivery, onClose }: { delivery: Delivery; onClose: () => void }) {
  const params = { id: delivery.id };
  const live = useRead("getDelivery", { params }, { refetchInterval: 3000 });
  const body = useRead("getDeliveryBody", { params }, { staleTime: "static" });
  const now = live.data ?? delivery;
  const { taskId, agentId, nextAttemptAt } = now;
  const lastError = live.data ? live.data.history[0]?.error : delivery.error;

  return (
    <Dialog wide title={nameOf(delivery)} onClose={onClose}>
      {/* A dialog focuses its first button, which must not be one that sends. */}
      <div className="flex flex-col-reverse gap-4">
        <Facts
          facts={{
            URL: now.url,
            Agent: (
              <Link href={`/agents/${agentId}`} className="link">
                {now.agentName}
              </Link>
            ),
            Key: now.keyName,
            Task: (
              <Link href={`/tasks/${taskId}`} className="link">
                View task
              </Link>
            ),
            "Webhook id": <CopyId id={now.webhookId} name="webhook id" />,
            "Last error": lastError,
            "Next retry": nextAttemptAt && (
              <>
                {formatMoment(nextAttemptAt)}, <NextRetry at={nextAttemptAt} />
              </>
            ),
            Note: deliveryLooks[now.state].meaning,
          }}
        />
        <div className="flex min-h-8.5 items-center justify-between gap-3">
          <DeliveryBadge delivery={now} />
          <RedeliverButton spelled delivery={now} />
        </div>
      </div>
      <Tabs
        label="Parts of the delivery"
        panels={{
          Body: (
            <Loaded query={body}>{({ body }) => <Body startFormatted label="body" text={body} />}</Loaded>
          ),
          [`Attempts (${now.attempts})`]: (
            <Loaded query={live}>{({ history }) => <Attempts history={history} />}</Loaded>
          ),
        }}
      />
    </Dialog>
  );
}

function Attempts({ history }: { history: Attempt[] }) {
  return (
    <ol aria-label="Attempts" className="divide-y">
      {history.map(({ id, createdAt, durationMs, httpStatus, error }) => (
        <li key={id} className="py-2 wrap-anywhere">
          <p className={error ? "text-bad" : undefined}>{error ?? `The endpoint answered ${httpStatus}.`}</p>
          <p className="text-muted text-xs">
            {formatMoment(createdAt)} · took {formatDuration(durationMs)}
          </p>
        </li>
      ))}
    </ol>
  );
}
