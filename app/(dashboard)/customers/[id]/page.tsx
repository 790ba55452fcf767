export { CustomerPage as default } from "../../../_customers/customer-page";

export const metadata = { title: "Customer" };
