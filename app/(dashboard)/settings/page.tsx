export { WorkspaceSettings as default } from "../../_settings/workspace";

export const metadata = { title: "Settings" };
