export { AgentVersions as default } from "../../../../_agents/versions";

export const metadata = { title: "Versions" };
