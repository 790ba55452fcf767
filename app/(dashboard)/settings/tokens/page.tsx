export { Tokens as default } from "../../../_settings/tokens";

export const metadata = { title: "API tokens" };
