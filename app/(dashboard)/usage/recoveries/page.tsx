export { Recoveries as default } from "../../../_usage/recoveries";

export const metadata = { title: "Recoveries" };
