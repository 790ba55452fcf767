"use client";

import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { ApiToken } from "@/lib/contracts/accounts";
import { hasRole, roles } from "@/lib/contracts/route";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { ExpiryField } from "../_forms/expiry-field";
import { CheckField, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatMoment } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { SecretDialog } from "../_ui/secret-dialog";
import { actionsColumn, Table, TwoLines } from "../_ui/table";
import { Time } from "../_ui/time";

export function Tokens() {
  const api = useApi();
  const { me, workspace } = useSession();
  const [token, setToken] = useState<string>();

  const lesserRoles = roles.filter((role) => role !== "owner" && hasRole(workspace.role, role));

  const createDialog = (close: () => void) => (
    <FormDialog
      title="New API token"
      action="Create token"
      values={{ name: "", role: "", expiresAt: null }}
      onSubmit={async ({ role, ...rest }) => {
        const body = { ...rest, role: role || null, workspaceId: workspace.id };
        setToken((await api.createToken({ body })).token);
      }}
      onClose={close}
    >
      <TextField name="name" label="Name" placeholder="What will use it" />
      <SelectField
        name="role"
        label="Role"
        hint="A member can apply and evaluate agents, and a viewer can export them."
        options={[
          ["", "Whatever yours is"],
          ...lesserRoles.map((role) => [role, `At most ${role}`] as const),
        ]}
      />
      <ExpiryField hint="Leave it empty for never." />
    </FormDialog>
  );

  const description = (
    <>
      A token acts as you in this workspace, through the{" "}
      <a href={api.urlOf("getOpenApi")} target="_blank" className="link">
        management API
      </a>
      . It cannot call agents.
    </>
  );

  return (
    <>
      <Card
        flush
        title="API tokens"
        description={description}
        actions={
          <Opener small variant="primary" icon={Plus} dialog={createDialog}>
            New token
          </Opener>
        }
      >
        <List
          query={usePages("listTokens", {})}
          empty={
            <Empty icon={KeyRound} title="No tokens yet">
              All that you can do here, a script can do with one.
            </Empty>
          }
        >
          {(tokens) => (
            <Table
              label="API tokens"
              rows={tokens}
              columns={[
                {
                  name: "Token",
                  grow: true,
                  cell: ({ name, hint, email, role, expiresAt, madeBy }) => (
                    <TwoLines
                      below={
                        <span className="wrap-anywhere whitespace-normal">
                          <code className="font-mono">{hint}</code>
                          {email !== me.email && <span className="@2xl:hidden"> · {email}</span>}
                          {role && ` · at most ${role}`}
                          {expiresAt && ` · good until ${formatMoment(expiresAt)}`}
                          {madeBy && ` · made by ${madeBy.name}${madeBy.revoked ? " (revoked)" : ""}`}
                        </span>
                      }
                    >
                      {name}
                    </TwoLines>
                  ),
                },
                { name: "Acts as", from: "md", cell: ({ email }) => email },
                { name: "Last used", cell: (token) => <Time at={token.lastUsedAt} /> },
                actionsColumn((token: ApiToken) => (
                  <Opener
                    small
                    variant="ghost"
                    icon={Trash2}
                    title="Revoke"
                    aria-label={`Revoke ${token.name}`}
                    dialog={(close) => <RevokeDialog token={token} onClose={close} />}
                  />
                )),
              ]}
            />
          )}
        </List>
      </Card>
      {token && (
        <SecretDialog
          title="The token is ready"
          secrets={{ Token: token }}
          onClose={() => setToken(undefined)}
        />
      )}
    </>
  );
}

function RevokeDialog({
  token: { id, name, descendants },
  onClose,
}: {
  token: ApiToken;
  onClose: () => void;
}) {
  const api = useApi();
  return (
    <FormDialog
      danger
      title={`Revoke ${name}?`}
      description="Whatever uses it loses access at once."
      action="Revoke"
      values={{ withDescendants: false }}
      onSubmit={({ withDescendants }) =>
        api.deleteToken({ params: { id }, query: { withDescendants: String(withDescendants) } })
      }
      onClose={onClose}
    >
      {descendants.length > 0 && (
        <CheckField
          name="withDescendants"
          label={`Also revoke the ${descendants.length === 1 ? "token" : `${descendants.length} tokens`} that came from it`}
          hint={`${descendants.map((each) => each.name).join(", ")}. Choose this after a leak, and not when rotating.`}
        />
      )}
    </FormDialog>
  );
}
