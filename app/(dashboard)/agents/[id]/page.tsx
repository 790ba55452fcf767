export { AgentOverview as default } from "../../../_agents/overview";

export const metadata = { title: "Agent" };
