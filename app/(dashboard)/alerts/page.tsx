export { Alerts as default } from "../../_alerts/alerts";

export const metadata = { title: "Alerts" };
