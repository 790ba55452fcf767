import {
  Info,
  KeyRound,
  ListChecks,
  MessageCircle,
  Pencil,
  Plus,
  RotateCw,
  ShieldCheck,
  Trash2,
} from "lucide-react";
import { useRouter } from "next/navigation";
import { useState } from "react";
import type { Agent } from "@/lib/contracts/agents";
import { isCallersKey, type Key, type RotatedKey } from "@/lib/contracts/keys";
import { usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { MenuItem, RowMenu } from "../_ui/menu";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { ChatLinkDialog } from "./chat-link";
import { IssuerDialog } from "./issuer-dialog";
import { keyColumns } from "./key-columns";
import { KeyDetails } from "./key-details";
import { EditKeyDialog, IssueKeyDialog, RevokeKeyDialog, RotateKeyDialog } from "./key-dialogs";
import { KeyPanel } from "./key-panel";

type Action = "details" | "edit" | "chat" | "rotate" | "issuer" | "revoke";

const columns: Column<Key>[] = [
  {
    name: "Key",
    grow: true,
    cell: (key) => (
      <TwoLines
        below={
          <>
            {isCallersKey(key) ? (
              <code className="font-mono">{key.hint}</code>
            ) : (
              `Used by ${key.isTest ? "test runs" : "the playground"}`
            )}
            {isCallersKey(key) && key.usesDraft && " · Talks to the draft"}
            {key.customerName && ` · ${key.customerName}`}
          </>
        }
      >
        {key.name}
      </TwoLines>
    ),
  },
  ...keyColumns,
];

export function KeyList({ agent }: { agent: Agent }) {
  const { canEdit } = useSession();
  const keys = usePages("listAgentKeys", { params: { id: agent.id } });
  const [issued, setIssued] = useState<RotatedKey>();
  const [open, setOpen] = useState<{ action: Action; id: string }>();
  const target = keys.data?.find(({ id }) => id === open?.id);
  const dialog = target && { target, onClose: () => setOpen(undefined) };

  const actions = actionsColumn((key: Key) => (
    <KeyMenu target={key} onPick={(action) => setOpen({ action, id: key.id })} />
  ));

  return (
    <>
      <Card
        flush
        title="Keys"
        actions={
          canEdit && (
            <Opener
              small
              variant="primary"
              icon={Plus}
              dialog={(close) => <IssueKeyDialog agent={agent} onIssued={setIssued} onClose={close} />}
            >
              Issue key
            </Opener>
          )
        }
      >
        <List
          query={keys}
          empty={
            <Empty icon={KeyRound} title="No keys yet">
              Issue one for each caller. It comes with a Card URL, which is all that an A2A client needs to
              find this agent.
            </Empty>
          }
        >
          {(rows) => <Table label="Keys" rows={rows} columns={[...columns, actions]} />}
        </List>
      </Card>
      {issued && <KeyPanel issued={issued} onClose={() => setIssued(undefined)} />}
      {dialog && open?.action === "details" && <KeyDetails {...dialog} />}
      {dialog && open?.action === "edit" && <EditKeyDialog {...dialog} agent={agent} />}
      {dialog && open?.action === "chat" && <ChatLinkDialog {...dialog} />}
      {dialog && open?.action === "rotate" && <RotateKeyDialog {...dialog} onRotated={setIssued} />}
      {dialog && open?.action === "issuer" && (
        <IssuerDialog {...dialog} onSaved={() => setOpen({ ...open, action: "details" })} />
      )}
      {dialog && open?.action === "revoke" && <RevokeKeyDialog {...dialog} />}
    </>
  );
}

function KeyMenu({ target, onPick }: { target: Key; onPick: (action: Action) => void }) {
  const router = useRouter();
  const changeable = useSession().canEdit && target.status !== "revoked";
  return (
    <RowMenu name={target.name}>
      <MenuItem icon={Info} onSelect={() => onPick("details")}>
        Details
      </MenuItem>
      <MenuItem icon={ListChecks} onSelect={() => router.push(`/tasks?keyId=${target.id}`)}>
        Tasks
      </MenuItem>
      {changeable && (
        <MenuItem icon={Pencil} onSelect={() => onPick("edit")}>
          Edit
        </MenuItem>
      )}
      {changeable && isCallersKey(target) && (
        <>
          <MenuItem icon={MessageCircle} onSelect={() => onPick("chat")}>
            Chat link
          </MenuItem>
          <MenuItem icon={RotateCw} onSelect={() => onPick("rotate")}>
            Rotate
          </MenuItem>
          <MenuItem icon={ShieldCheck} onSelect={() => onPick("issuer")}>
            Trusted issuer
          </MenuItem>
        </>
      )}
      {changeable && (
        <MenuItem danger icon={Trash2} onSelect={() => onPick("revoke")}>
          Revoke
        </MenuItem>
      )}
    </RowMenu>
  );
}
