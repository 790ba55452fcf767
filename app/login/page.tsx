export { Login as default } from "../_auth/login";

export const metadata = { title: "Sign in" };
