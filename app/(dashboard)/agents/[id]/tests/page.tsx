export { AgentTests as default } from "../../../../_cases/case-list";

export const metadata = { title: "Tests" };
