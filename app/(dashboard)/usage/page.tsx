export { UsageOverview as default } from "../../_usage/overview";

export const metadata = { title: "Usage" };
