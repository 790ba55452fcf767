export { Account as default } from "../../../_settings/account";

export const metadata = { title: "Account" };
