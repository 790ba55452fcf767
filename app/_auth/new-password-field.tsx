import { TextField } from "../_forms/fields";

export const NewPasswordField = (props: { name: string; label: string; autoFocus?: boolean }) => (
  <TextField {...props} type="password" autoComplete="new-password" hint="8 characters or more." />
);
