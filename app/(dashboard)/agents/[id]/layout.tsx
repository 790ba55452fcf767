export { AgentFrame as default } from "../../../_agents/agent-frame";
