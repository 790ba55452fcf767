import * as codecs from "../_forms/codecs";
import { TextField } from "../_forms/fields";
import { DelegateFields } from "./tool-fields";

export function ConnectedFields({ selfId }: { selfId?: string }) {
  return (
    <>
      <p className="text-muted">
        <code className="font-mono text-xs">berth connect</code> dials out to Berth, and runs a module or
        reaches an A2A server beside it. The agent's page has the command, once this is saved.
      </p>
      <TextField
        name="runtime.maxWaitSeconds"
        label="Seconds that a task waits for a connector"
        codec={codecs.number}
        inputMode="numeric"
        hint="While none is connected. Then the task fails, at no charge."
      />
      <TextField
        name="runtime.options"
        label="Options"
        rows={3}
        mono
        placeholder="{ }"
        codec={codecs.optional(codecs.json)}
        hint="Optional. JSON for a module, which checks it when it runs."
      />
      <DelegateFields selfId={selfId} />
    </>
  );
}
