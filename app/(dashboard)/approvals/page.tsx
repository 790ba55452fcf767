export { Approvals as default } from "../../_tasks/approvals";

export const metadata = { title: "Approvals" };
