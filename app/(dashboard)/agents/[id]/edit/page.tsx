export { EditAgent as default } from "../../../../_editor/edit-agent";

export const metadata = { title: "Edit agent" };
