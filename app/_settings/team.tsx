import { MailOpen, UserPlus } from "lucide-react";
import { useState } from "react";
import { roles } from "@/lib/contracts/route";
import type { Invitation, Member } from "@/lib/contracts/team";
import { useAction, useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import * as codecs from "../_forms/codecs";
import { SelectField, TextField } from "../_forms/fields";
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
  const api = useApi();
  const { me, isOwner } = useSession();
  const remove = ({ id, email }: Member) =>
    id !== me.id && (
      <RemoveButton
        verb="Remove"
        name={email}
        consequence="They lose access to this workspace, and their API tokens for it stop working."
        onRemove={() => api.removeMember({ params: { id } })}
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
                cell: ({ id, email }) => (id === me.id ? `${email} (you)` : email),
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

function RoleSelect({ id, email, role }: Member) {
  const api = useApi();
  const change = useAction(
    (role: string) => api.updateMember({ params: { id }, body: { role } }),
    "The role is changed.",
  );
  return (
    <Select
      aria-label={`Role of ${email}`}
      options={roleOptions}
      value={change.isPending ? change.variables : role}
      onChange={({ target }) => change.mutate(target.value)}
      className="w-28"
    />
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
                actionsColumn(({ id }: Invitation) => (
                  <RemoveButton
                    verb="Withdraw"
                    name="this invitation"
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
