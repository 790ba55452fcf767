"use client";

import { McpServers } from "./mcp-servers";
import { Providers } from "./providers";

export function Connections() {
  return (
    <>
      <Providers />
      <McpServers />
    </>
  );
}
