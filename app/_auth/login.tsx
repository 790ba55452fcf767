"use client";

import Link from "next/link";
import { useSearchParams } from "next/navigation";
import { useForm } from "react-hook-form";
import { useRead } from "../_data/api";
import { reloadAt } from "../_data/session";
import { TextField } from "../_forms/fields";
import { Form, FormError, Submit } from "../_forms/form";
import { Doorway } from "../_shell/doorway";
import { Callout } from "../_ui/callout";
import { localPath } from "./local-path";
import { OutsideSignIns } from "./outside-sign-ins";
import { explainSignInError, signInWithPassword } from "./sign-in";

const filled = (value: unknown) => (value ? undefined : "Must not be empty");

export function Login() {
  const params = useSearchParams();
  const next = localPath(params.get("next"));
  const error = params.get("error");
  const open = useRead("getInstance", {}).data?.signup === "open";
  const form = useForm({ defaultValues: { email: "", password: "" } });

  return (
    <Doorway
      title="Sign in to Berth"
      footer={
        open && (
          <>
            New here?{" "}
            <Link href="/signup" className="link">
              Sign up
            </Link>
          </>
        )
      }
    >
      {error && <Callout tone="bad" title={explainSignInError(error)} />}
      <Form
        form={form}
        onSubmit={async ({ email, password }) => {
          await signInWithPassword(email, password);
          await reloadAt(next);
        }}
      >
        <TextField name="email" label="Email" type="email" autoComplete="username" check={filled} autoFocus />
        <TextField
          name="password"
          label="Password"
          type="password"
          autoComplete="current-password"
          check={filled}
        />
        <FormError />
        <Submit className="w-full">Sign in</Submit>
      </Form>
      <OutsideSignIns next={next} />
    </Doorway>
  );
}
