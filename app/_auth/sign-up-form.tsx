import { useForm } from "react-hook-form";
import { useApi } from "../_data/api";
import { reloadAt } from "../_data/session";
import { TextField } from "../_forms/fields";
import { Form, FormError, Submit } from "../_forms/form";
import { Link } from "../_ui/link";
import { NewPasswordField } from "./new-password-field";
import { signInWithPassword } from "./sign-in";

export function SignUpForm({
  email = "",
  ...tokens
}: {
  email?: string;
  invitation?: string;
  setup?: string;
}) {
  const api = useApi();
  const form = useForm({ defaultValues: { email, password: "" } });
  return (
    <Form
      form={form}
      onSubmit={async (values) => {
        await api.signUp({ body: { ...values, ...tokens } });
        await signInWithPassword(values.email, values.password);
        await reloadAt("/agents");
      }}
    >
      <TextField name="email" label="Email" type="email" autoComplete="username" autoFocus />
      <NewPasswordField name="password" label="Password" />
      <FormError />
      <Submit className="w-full">Sign up</Submit>
    </Form>
  );
}

export function SignInInstead({ next }: { next?: string }) {
  return (
    <>
      Have an account?{" "}
      <Link href={{ pathname: "/login", query: next && { next } }} className="link">
        Sign in
      </Link>
    </>
  );
}
