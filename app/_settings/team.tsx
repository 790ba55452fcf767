import { MailOpen, Trash2, UserPlus } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";
import { roles } from "@/lib/contracts/route";
import type { Invitation, Member } from "@/lib/contracts/team";
import { useAll, useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import * as codecs from "../_forms/codecs";
import { CheckField, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { RemoveButton } from "../_forms/remove-button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { capitalize } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { SecretDialog } from "../_ui/secret-dialog";
import { Select } from "../_ui/select";
import { actionsColumn, Table } from "../_ui/table";
import { Time } from "../_ui/time";

const roleOptions = roles.map((role) => [role, capitalize(role)] as const);
const roleHint =
  "A viewer reads. A member also changes agents, keys and tasks. An owner also manages the team.";

export function Members() {
  const { me, isOwner } = useSession();
  const remove = (member: Member) =>
    member.id !== me.id && (
      <Opener
        small
        variant="ghost"
        icon={Trash2}
        title="Remove"
        aria-label={`Remove ${member.email}`}
        dialog={(close) => <RemoveDialog member={member} onClose={close} />}
      />
    );

  return (
    <Card flush title="Members" description={roleHint}>
      <List query={usePages("listMembers", {})} empty={null}>
        {(members) => (
          <Table
            label="Members"
            rows={members}
            columns={[
              {
                name: "Email",
                grow: true,
                cell: ({ id, email }) => (
                  <p className="wrap-anywhere whitespace-normal">{id === me.id ? `${email} (you)` : email}</p>
                ),
              },
              { name: "Joined", from: "sm", cell: (member) => <Time at={member.createdAt} /> },
              {
                name: "Role",
                cell: (member) => (isOwner ? <RoleSelect {...member} /> : capitalize(member.role)),
              },
              isOwner && actionsColumn(remove),
            ]}
          />
        )}
      </List>
    </Card>
  );
}

/** An arrow key is enough to change a select, so a change only asks. */
function RoleSelect({ id, email, role }: Member) {
  const api = useApi();
  const { me } = useSession();
  const [wanted, setWanted] = useState<string>();
  const consequences = [
    id === me.id && "Only another owner can make you one again.",
    role === "owner" && "The invitations that this owner made are withdrawn.",
  ];
  return (
    <>
      <Select
        aria-label={`Role of ${email}`}
        options={roleOptions}
        value={role}
        onChange={({ target }) => setWanted(target.value)}
        className="w-28"
      />
      {wanted && (
        <FormDialog
          title={id === me.id ? "Change your own role?" : `Change the role of ${email}?`}
          description={[`The role is now ${capitalize(role)}.`, ...consequences.filter(Boolean)].join(" ")}
          action="Change role"
          values={{ role: wanted }}
          onSubmit={(body) =>
            api.updateMember({ params: { id }, body }).then(() => toast.success("The role is changed."))
          }
          onClose={() => setWanted(undefined)}
        >
          <SelectField name="role" label="New role" options={roleOptions} hint={roleHint} />
        </FormDialog>
      )}
    </>
  );
}

function RemoveDialog({ member: { id, email }, onClose }: { member: Member; onClose: () => void }) {
  const api = useApi();
  const invitations = useAll("listInvitations", {}).data;
  const open = invitations?.filter((invitation) => !invitation.email).length ?? 0;
  return (
    <FormDialog
      danger
      title={`Remove ${email}?`}
      description="Their access to this workspace ends at once, with their API tokens, playground tokens and invitations. Callers' keys that they issued stay."
      action="Remove"
      disabled={!invitations}
      values={{ withdraw: true }}
      onSubmit={({ withdraw }) =>
        api.removeMember({ params: { id }, query: { withdrawOpenInvitations: String(withdraw && open > 0) } })
      }
      onClose={onClose}
    >
      {open > 0 && (
        <CheckField
          name="withdraw"
          label={`Also withdraw the ${open === 1 ? "invitation" : `${open} invitations`} that anybody can accept`}
          hint="If they hold such a link, they could join again under another address."
        />
      )}
    </FormDialog>
  );
}

export function Invitations() {
  const api = useApi();
  const [link, setLink] = useState<string>();

  const inviteDialog = (close: () => void) => (
    <FormDialog
      title="Invite somebody"
      description="You get a link to send them. It works once, for seven days."
      action="Create link"
      values={{ role: "member", email: null as string | null }}
      onSubmit={async ({ role, email }) =>
        setLink((await api.createInvitation({ body: { role, email: email ?? undefined } })).url)
      }
      onClose={close}
    >
      <SelectField name="role" label="Role" options={roleOptions} hint={roleHint} />
      <TextField
        name="email"
        label="Email"
        type="email"
        codec={codecs.optional(codecs.text)}
        hint="Optional. With one, only that address can accept."
      />
    </FormDialog>
  );

  return (
    <>
      <Card
        flush
        title="Invitations"
        actions={
          <Opener small variant="primary" icon={UserPlus} dialog={inviteDialog}>
            Invite
          </Opener>
        }
      >
        <List
          query={usePages("listInvitations", {})}
          empty={<Empty icon={MailOpen} title="No open invitations" />}
        >
          {(invitations) => (
            <Table
              label="Invitations"
              rows={invitations}
              columns={[
                { name: "For", grow: true, cell: ({ email }) => email ?? "Anybody with the link" },
                { name: "Role", cell: ({ role }) => capitalize(role) },
                { name: "Expires", from: "sm", cell: (invitation) => <Time at={invitation.expiresAt} /> },
                actionsColumn(({ id, email }: Invitation) => (
                  <RemoveButton
                    verb="Withdraw"
                    name={email ? `the invitation for ${email}` : "this invitation"}
                    consequence="Its link stops working."
                    onRemove={() => api.deleteInvitation({ params: { id } })}
                  />
                )),
              ]}
            />
          )}
        </List>
      </Card>
      {link && (
        <SecretDialog
          title="The invitation is ready"
          secrets={{ "Invitation link": link }}
          onClose={() => setLink(undefined)}
        />
      )}
    </>
  );
}
