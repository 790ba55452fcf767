export { Inspector as default } from "../../../../_wire/inspector";

export const metadata = { title: "Inspector" };
