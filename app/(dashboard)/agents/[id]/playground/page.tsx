export { Playground as default } from "../../../../_playground/playground";

export const metadata = { title: "Playground" };
