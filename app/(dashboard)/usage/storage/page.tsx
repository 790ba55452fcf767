export { Storage as default } from "../../../_usage/storage";

export const metadata = { title: "Storage" };
