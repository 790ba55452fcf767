import { useFormContext, useWatch } from "react-hook-form";
import type { Agent } from "@/lib/contracts/agents";
import { CheckField, FieldRow, SelectField, TextField } from "../_forms/fields";
import type { AgentForm, AuthForm } from "./agent-form";

const types = [
  ["bearer", "A bearer token"],
  ["header", "A key in a header"],
  ["oauth", "OAuth client credentials"],
] as const;

const secretLabels = { bearer: "Bearer token", header: "Key", oauth: "Client secret" };

/** What goes with a secret, and so cannot be saved without it. */
const settingsOf = ({ type, name, tokenUrl, clientId, scope = "" }: Partial<AuthForm>) =>
  String([type, type === "header" && name, type === "oauth" && [tokenUrl, clientId, scope]]);

export function RemoteAuthFields({ agent }: { agent?: Agent }) {
  const { control, getValues } = useFormContext<AgentForm>();
  const type = useWatch({ control, name: "runtime.auth.type" });
  const stored = agent?.remoteAuth;

  function checkSecret(secret: unknown) {
    const auth = getValues("runtime.auth");
    if (String(secret).trim() || auth.forget) return;
    if (stored && settingsOf(auth) !== settingsOf(stored)) return "Must be given to change the credentials";
    if (!stored && auth.type === "oauth" && auth.clientId.trim()) return "Must not be empty";
  }

  const secretName = type === "oauth" ? "runtime.auth.clientSecret" : "runtime.auth.token";
  const secret = (
    <TextField
      key={secretName}
      name={secretName}
      label={secretLabels[type]}
      type="password"
      autoComplete="new-password"
      check={checkSecret}
      hint={
        stored?.type === type
          ? "One is stored. It goes only to the URL and endpoint that it was saved with."
          : "Stored encrypted. Leave it empty if the server asks for none."
      }
    />
  );

  return (
    <>
      <FieldRow>
        <SelectField name="runtime.auth.type" label="Credentials" options={types} />
        {type === "header" && <TextField name="runtime.auth.name" label="Header" placeholder="X-API-Key" />}
        {type !== "oauth" && secret}
      </FieldRow>
      {type === "oauth" && (
        <>
          <FieldRow>
            <TextField name="runtime.auth.tokenUrl" label="Token URL" type="url" />
            <TextField
              name="runtime.auth.scope"
              label="Scope"
              hint="Optional. Separate several with spaces."
            />
          </FieldRow>
          <FieldRow>
            <TextField name="runtime.auth.clientId" label="Client id" />
            {secret}
          </FieldRow>
        </>
      )}
      {stored && <CheckField name="runtime.auth.forget" label="Forget the stored credentials" />}
    </>
  );
}
