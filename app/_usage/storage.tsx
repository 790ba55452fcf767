"use client";

import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { Callout } from "../_ui/callout";
import { Card, Facts } from "../_ui/card";
import { formatBytes, formatCount, plural } from "../_ui/format";
import { Meter } from "../_ui/meter";

const nearlyFull = 0.9;

export function Storage() {
  return (
    <Loaded query={useRead("getStorage", {})}>
      {({ files, usedBytes, limitBytes, retentionDays }) => {
        const isNearlyFull = limitBytes !== null && usedBytes >= limitBytes * nearlyFull;
        return (
          <Card
            title="Files"
            description={`Files and long texts that callers sent or agents made. Each is stored once, and goes with its last task, ${plural(retentionDays, "day")} after that has ended, unless its agent has a retention of its own.`}
          >
            {isNearlyFull && (
              <Callout tone="warn" title="The workspace is nearly full">
                A message whose files do not fit is refused. The operator can raise BERTH_MAX_WORKSPACE_BYTES.
              </Callout>
            )}
            <Facts
              facts={{
                Used: formatBytes(usedBytes),
                Limit: limitBytes === null ? "None" : formatBytes(limitBytes),
                Files: formatCount(files),
              }}
            />
            {limitBytes !== null && (
              <Meter label="Storage used" value={usedBytes} max={limitBytes} warn={isNearlyFull} />
            )}
          </Card>
        );
      }}
    </Loaded>
  );
}
