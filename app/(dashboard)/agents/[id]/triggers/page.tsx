export { AgentTriggers as default } from "../../../../_triggers/trigger-list";

export const metadata = { title: "Triggers" };
