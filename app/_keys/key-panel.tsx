import clsx from "clsx";
import { PartyPopper } from "lucide-react";
import type { RotatedKey } from "@/lib/contracts/keys";
import { cardSummary } from "../_content/agent-card";
import { useRead } from "../_data/api";
import { useSession } from "../_data/session";
import { StateBadge } from "../_tasks/state-badge";
import { buttonClass } from "../_ui/button";
import { CodeBlock, CopyField } from "../_ui/copy";
import { Disclosure } from "../_ui/disclosure";
import { Skeleton } from "../_ui/empty";
import { SecretDialog } from "../_ui/secret-dialog";
import { Tabs } from "../_ui/tabs";
import { ChatLink } from "./chat-link";
import { snippetsFor } from "./snippets";

/** The one time that a key's secret and Card URL are shown. */
export function KeyPanel({ issued, onClose }: { issued: RotatedKey; onClose: () => void }) {
  const { id, name, key, cardUrl } = issued;
  return (
    <SecretDialog
      title={`Key for ${name}`}
      secrets={{ Key: key, ...(cardUrl && { "Card URL": cardUrl }) }}
      onClose={onClose}
    >
      {(onCopy) => (
        <>
          <WaysIn issued={issued} onCopy={onCopy} />
          <Disclosure summary="For a caller that takes webhooks">
            {() => <CopyField label="Webhook secret" value={issued.webhookSecret} />}
          </Disclosure>
          {cardUrl && !issued.lastUsedAt && <FirstCall keyId={id} />}
        </>
      )}
    </SecretDialog>
  );
}

/** Where a snippet goes, if it cannot say so itself. */
const hints: Record<string, string> = {
  MCP: "For an MCP client's settings, such as .mcp.json in Claude Code or mcp.json in Cursor.",
  OpenAI: "Any OpenAI client takes this base URL and the key, and finds the agent as its one model.",
};

function WaysIn({ issued, onCopy }: { issued: RotatedKey; onCopy: (text: string) => void }) {
  const { id, key, cardUrl } = issued;
  const { callersUrl } = useSession().instance;
  const card = useRead("getKeyCard", { params: { id } });
  if (card.isPending) return <Skeleton />;
  const { name: agentName, skills } = cardSummary.parse(card.data ?? {});
  const [text = "Hello!"] = skills.flatMap((skill) => skill.examples);
  const panels = Object.entries(snippetsFor({ cardUrl, callersUrl, agentName, key, text })).map(
    ([name, code]) => [
      name,
      <div key={name} className="space-y-2">
        {hints[name] && <p className="text-muted">{hints[name]}</p>}
        <CodeBlock label={`${name} snippet`} code={code} onCopy={() => onCopy(code)} />
      </div>,
    ],
  );
  return (
    <Tabs label="Snippets" panels={{ ...Object.fromEntries(panels), "Chat link": <ChatLink keyId={id} /> }} />
  );
}

function FirstCall({ keyId }: { keyId: string }) {
  const task = useRead("listTasks", { query: { keyId, limit: 1 } }).data?.items[0];
  return (
    <div
      role="status"
      className={clsx(
        "flex min-h-13 flex-wrap items-center gap-x-3 gap-y-2 rounded-lg border px-3.5 py-2",
        task ? "border-good/30 bg-good-wash" : "border-edge border-dashed",
      )}
    >
      {task ? (
        <>
          <PartyPopper className="text-good" />
          <p className="text-good flex-1 basis-40 font-medium">The first call has arrived.</p>
          <StateBadge state={task.state} />
          {/* In a tab of its own, since leaving this page would lose the key. */}
          <a href={`/tasks/${task.id}`} target="_blank" className={buttonClass({ small: true })}>
            View task
          </a>
        </>
      ) : (
        <>
          <span className="bg-accent mx-1 size-2 rounded-full motion-safe:animate-ping" />
          <p className="text-soft flex-1">Waiting for the first call…</p>
        </>
      )}
    </div>
  );
}
