"use client";

import { useSearchParams } from "next/navigation";
import { useForm } from "react-hook-form";
import type { Instance, Me } from "@/lib/contracts/accounts";
import { reloadAt } from "../_data/session";
import { TextField } from "../_forms/fields";
import { Form, FormError, Submit } from "../_forms/form";
import { Doorway } from "../_shell/doorway";
import { Callout } from "../_ui/callout";
import { Link } from "../_ui/link";
import { Entrance } from "./entrance";
import { localPath } from "./local-path";
import { OutsideSignIns } from "./outside-sign-ins";
import { explainSignInError, signInWithPassword } from "./sign-in";

const filled = (value: unknown) => (value ? undefined : "Must not be empty");

export const Login = () => <Entrance>{(instance, me) => <LoginPage instance={instance} me={me} />}</Entrance>;

function LoginPage({ instance, me }: { instance: Instance; me: Me | undefined }) {
  const params = useSearchParams();
  const next = localPath(params.get("next"));
  const error = params.get("error");
  const form = useForm({ defaultValues: { email: "", password: "" } });

  return (
    <Doorway
      title="Sign in to Berth"
      footer={
        instance.signup === "open" && (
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
      {me && (
        <Callout tone="info" title={`You are signed in as ${me.email}`}>
          <p>
            <a href={next} className="link">
              Go on with this account
            </a>
            , or sign in to another below.
          </p>
        </Callout>
      )}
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
      <p className="text-muted text-xs">
        Forgot your password? Ask whoever runs this Berth for a reset link. They make one with{" "}
        <code className="font-mono whitespace-nowrap">berth reset-link</code>.
      </p>
      <OutsideSignIns providers={instance.signInProviders} next={next} />
    </Doorway>
  );
}
