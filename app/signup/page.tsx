export { SignUp as default } from "../_auth/sign-up";

export const metadata = { title: "Sign up" };
