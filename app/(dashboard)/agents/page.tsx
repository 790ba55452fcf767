export { AgentList as default } from "../../_agents/agent-list";

export const metadata = { title: "Agents" };
