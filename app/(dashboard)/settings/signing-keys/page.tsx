export { SigningKeys as default } from "../../../_settings/signing-keys";

export const metadata = { title: "Signing keys" };
