export { CustomerList as default } from "../../_customers/customer-list";

export const metadata = { title: "Customers" };
