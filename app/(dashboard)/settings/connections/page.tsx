export { Connections as default } from "../../../_settings/connections";

export const metadata = { title: "Connections" };
