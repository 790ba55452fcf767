export { AuditLog as default } from "../../../_settings/audit-log";

export const metadata = { title: "Audit log" };
