export { PasswordReset as default } from "../../_auth/password-reset";

export const metadata = { title: "Reset your password" };
