export { NewAgent as default } from "../../../_editor/new-agent";

export const metadata = { title: "New agent" };
