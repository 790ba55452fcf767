export { Ledger as default } from "../../../_usage/ledger";

export const metadata = { title: "Ledger" };
