"use client";

import { useMutation } from "@tanstack/react-query";
import { toast } from "sonner";
import type { InputOf } from "@/lib/api-client";
import { signInWithPassword } from "../_auth/sign-in";
import { useApi } from "../_data/api";
import { sessionEnding, useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { NewPasswordField } from "../_auth/new-password-field";
import { FormDialog } from "../_forms/form-dialog";
import { Card, Facts } from "../_ui/card";
import { formatMoment } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { Identities } from "./identities";
import { Sessions } from "./sessions";

export function Account() {
  const api = useApi();
  const { me } = useSession();
  const action = me.hasPassword ? "Change password" : "Set a password";
  const change = useMutation({
    mutationKey: sessionEnding,
    async mutationFn(body: InputOf<"changePassword">["body"]) {
      await api.changePassword({ body });
      await signInWithPassword(me.email, body.newPassword);
    },
    onSuccess: () => void toast.success("Your password is changed."),
  });

  const passwordDialog = (close: () => void) => (
    <FormDialog
      title={action}
      action={action}
      values={{ currentPassword: "", newPassword: "" }}
      onClose={close}
      onSubmit={(body) => change.mutateAsync(body)}
    >
      {me.hasPassword && (
        <TextField
          name="currentPassword"
          label="Current password"
          type="password"
          autoComplete="current-password"
        />
      )}
      <NewPasswordField name="newPassword" label="New password" />
    </FormDialog>
  );

  return (
    <>
      <Card title="Account">
        <Facts
          facts={{
            Email: me.email,
            Created: formatMoment(me.createdAt),
            Admin: me.isAdmin && "Yes, as the first account of this Berth",
          }}
        />
      </Card>
      <Card
        title="Password"
        description="Changing it signs you out everywhere else."
        actions={
          <Opener small dialog={passwordDialog}>
            {action}
          </Opener>
        }
      />
      <Identities />
      <Sessions />
    </>
  );
}
