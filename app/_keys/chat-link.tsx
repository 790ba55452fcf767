import { ExternalLink, MessageCircle, RotateCw } from "lucide-react";
import { useState } from "react";
import { useAction, useApi, useRead } from "../_data/api";
import { ask } from "../_ui/ask";
import { Button, buttonClass } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { CodeBlock } from "../_ui/copy";
import { Dialog } from "../_ui/dialog";
import { formatMoment } from "../_ui/format";
import { SecretDialog } from "../_ui/secret-dialog";
import type { KeyDialogProps } from "./key-dialogs";
import { embedSnippet } from "./snippets";

export function ChatLinkDialog({ target, onClose }: KeyDialogProps) {
  return (
    <Dialog title={`Chat link of ${target.name}`} onClose={onClose}>
      <ChatLink keyId={target.id} />
    </Dialog>
  );
}

const ending = {
  title: "End the chat link?",
  description: "It stops working at once, also where it is embedded. The key and its tasks stay.",
  yes: "End link",
  no: "Go back",
};

/** Makes, replaces and ends a key's link. */
export function ChatLink({ keyId }: { keyId: string }) {
  const api = useApi();
  const params = { id: keyId };
  const key = useRead("getKey", { params }).data;
  const madeAt = key?.chatLinkCreatedAt;
  const [url, setUrl] = useState<string>();
  const create = useAction(async () => setUrl((await api.createChatLink({ params })).url));
  const end = useAction(() => api.deleteChatLink({ params }), "The chat link has ended.");

  return (
    <div className="space-y-3">
      <p className="text-muted">
        A page on which anybody with the link can talk to this agent, with no account. Each visitor sees only
        their own conversation, and the key pays for them all.
      </p>
      {madeAt && <Callout tone="info" title={`This key has a link, made ${formatMoment(madeAt)}.`} />}
      <div className="flex flex-wrap gap-2">
        <Button
          variant={madeAt ? "secondary" : "primary"}
          icon={madeAt ? RotateCw : MessageCircle}
          busy={!key || create.isPending}
          onClick={() => create.mutate()}
        >
          {madeAt ? "Replace link" : "Create chat link"}
        </Button>
        {madeAt && (
          <Button
            variant="danger"
            busy={end.isPending}
            onClick={async () => (await ask(ending)) && end.mutate()}
          >
            End link
          </Button>
        )}
      </div>
      {url && <NewLink url={url} onClose={() => setUrl(undefined)} />}
    </div>
  );
}

function NewLink({ url, onClose }: { url: string; onClose: () => void }) {
  const code = embedSnippet(url);
  return (
    <SecretDialog title="Chat link" secrets={{ Link: url }} onClose={onClose}>
      {(onCopy) => (
        <>
          <p>
            <a href={url} target="_blank" rel="noreferrer" className={buttonClass()}>
              <ExternalLink />
              Open the chat
            </a>
          </p>
          <div className="space-y-1.5">
            <p className="font-medium">To embed it in a page of your own</p>
            <CodeBlock label="embed snippet" code={code} onCopy={() => onCopy(url)} />
          </div>
        </>
      )}
    </SecretDialog>
  );
}
