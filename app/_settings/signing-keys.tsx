"use client";

import { RotateCw } from "lucide-react";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { CheckField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Badge } from "../_ui/badge";
import { Card } from "../_ui/card";
import { capitalize } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { Table, TwoLines } from "../_ui/table";
import { Time } from "../_ui/time";

export function SigningKeys() {
  const api = useApi();
  const { me } = useSession();
  const rotateDialog = (close: () => void) => (
    <FormDialog
      title="Rotate the signing keys"
      description="New keys sign from now on. The old ones go on verifying for a week."
      action="Rotate keys"
      values={{ discardOld: false }}
      onSubmit={(body) => api.rotateSigningKeys({ body })}
      onClose={close}
    >
      <CheckField
        name="discardOld"
        label="Discard the old keys now"
        hint="For keys that may have leaked. Every token that they signed stops working."
      />
    </FormDialog>
  );

  return (
    <Card
      flush
      title="Signing keys"
      description="They sign the Cards, access tokens and identity tokens of every workspace on this Berth."
      actions={
        me.isAdmin && (
          <Opener small icon={RotateCw} dialog={rotateDialog}>
            Rotate
          </Opener>
        )
      }
    >
      <List query={usePages("listSigningKeys", {})} empty={null}>
        {(keys) => (
          <Table
            label="Signing keys"
            rows={keys}
            columns={[
              {
                name: "Key",
                grow: true,
                cell: ({ id, purpose }) => (
                  <TwoLines below={<code className="font-mono">{id}</code>}>{capitalize(purpose)}</TwoLines>
                ),
              },
              {
                name: "Status",
                cell: ({ retiredAt }) =>
                  retiredAt ? <Badge>Retired</Badge> : <Badge tone="good">Signing</Badge>,
              },
              { name: "Created", right: true, cell: (key) => <Time at={key.createdAt} /> },
            ]}
          />
        )}
      </List>
    </Card>
  );
}
