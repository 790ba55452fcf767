"use client";

import { useParams } from "next/navigation";
import { useForm } from "react-hook-form";
import { useApi, useRead } from "../_data/api";
import { messageOf } from "../_data/errors";
import { reloadAt } from "../_data/session";
import { NewPasswordField } from "./new-password-field";
import { Form, FormError, Submit } from "../_forms/form";
import { Doorway } from "../_shell/doorway";
import { Entrance } from "./entrance";
import { signInWithPassword } from "./sign-in";
import { SignInInstead } from "./sign-up-form";

export const PasswordReset = () => <Entrance>{() => <PasswordResetPage />}</Entrance>;

function PasswordResetPage() {
  const { token } = useParams<{ token: string }>();
  const api = useApi();
  const form = useForm({ defaultValues: { newPassword: "" } });
  const { data: link, error } = useRead("previewPasswordReset", { body: { token } }, { staleTime: "static" });

  if (error)
    return (
      <Doorway title="This link cannot be used" description={messageOf(error)} footer={<SignInInstead />} />
    );
  if (!link) return null;

  return (
    <Doorway
      title="Choose a new password"
      description={`This signs ${link.email} out everywhere else, and revokes its API tokens.`}
    >
      <Form
        form={form}
        onSubmit={async ({ newPassword }) => {
          await api.resetPassword({ body: { token, newPassword } });
          // The link is spent, so if signing in fails now, the dashboard sends them to do it again.
          await signInWithPassword(link.email, newPassword).finally(() => reloadAt("/agents"));
        }}
      >
        {/* Tells a password manager whose password this is. */}
        <input hidden readOnly autoComplete="username" value={link.email} />
        <NewPasswordField name="newPassword" label="New password" autoFocus />
        <FormError />
        <Submit className="w-full">Set password</Submit>
      </Form>
    </Doorway>
  );
}
