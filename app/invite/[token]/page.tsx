export { Invitation as default } from "../../_auth/invitation";

export const metadata = { title: "Invitation" };
