/** The ways in by which a task can come, and what people call them. A child task has its parent's. */
export const viaNames = {
  a2a: "A2A",
  mcp: "MCP",
  openai: "OpenAI API",
  chat: "Chat link",
  schedule: "Schedule",
  webhook: "Webhook",
  test: "Test case",
};

export type Via = keyof typeof viaNames;

export const vias = Object.keys(viaNames) as [Via, ...Via[]];
