import { useMutation } from "@tanstack/react-query";
import { Download, KeyRound, Search } from "lucide-react";
import { useFormContext } from "react-hook-form";
import { describeAuth, type Agent, type RemoteInspection, type WantedAuth } from "@/lib/contracts/agents";
import { useApi } from "../_data/api";
import { messageOf } from "../_data/errors";
import * as codecs from "../_forms/codecs";
import { CheckField, TextField } from "../_forms/fields";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Facts } from "../_ui/card";
import { remoteOf, type AgentForm } from "./agent-form";
import { RemoteAuthFields } from "./remote-auth-fields";

type Found = Extract<RemoteInspection, { ok: true }>;

export function RemoteFields({ agent }: { agent?: Agent }) {
  const api = useApi();
  const { getValues, setValue } = useFormContext<AgentForm>();

  function adopt({ name, description, skills, inputModes, outputModes }: Found) {
    const change = { shouldDirty: true };
    if (!getValues("name")) setValue("name", name, change);
    if (!getValues("description")) setValue("description", description, change);
    setValue("skills", skills, change);
    if (inputModes?.length) setValue("inputModes", inputModes, change);
    if (outputModes?.length) setValue("outputModes", outputModes, change);
  }

  function offer(wanted: WantedAuth) {
    const auth = getValues("runtime.auth");
    const scope = (wanted.type === "oauth" && wanted.scope) || auth.scope;
    setValue("runtime.auth", { ...auth, ...wanted, scope }, { shouldDirty: true });
  }

  const look = useMutation({
    async mutationFn() {
      const remote = remoteOf(getValues("runtime"));
      const found = await api.inspectRemote({ body: { ...remote, agentId: agent?.id } });
      if (!found.ok) throw new Error(found.error);
      if (getValues("skills").length === 0) adopt(found);
      const [wanted] = found.wantedAuth;
      const isUntouched =
        !remote.auth && !agent?.hasRemoteToken && getValues("runtime.auth.type") === "bearer";
      if (wanted && isUntouched) offer(wanted);
      return found;
    },
  });
  const found = look.data;

  return (
    <>
      <TextField
        name="runtime.url"
        label="URL"
        type="url"
        placeholder="https://agents.example.com/legal"
        hint="Of the server, or of its Card. Berth looks in the usual places."
      />
      <TextField
        name="runtime.endpoint"
        label="Endpoint"
        type="url"
        codec={codecs.optional(codecs.text)}
        hint="Optional. For a Card that names the wrong host."
      />
      <RemoteAuthFields agent={agent} />
      <CheckField
        name="runtime.streaming"
        label="Stream its answers"
        hint="If its Card offers that. Turn it off for a server that streams badly, and Berth polls."
      />
      <Button icon={Search} busy={look.isPending} onClick={() => look.mutate()}>
        Find the agent
      </Button>
      {look.error && (
        <Callout tone="bad" title="No A2A agent was found">
          {messageOf(look.error)}
        </Callout>
      )}
      {found && (
        <Callout tone="good" title={`Found ${found.name}`}>
          <Facts
            facts={{
              Card: found.cardUrl,
              Endpoint: found.endpoint,
              Speaks: `A2A ${found.protocolVersion}, ${found.streaming ? "with" : "without"} streaming`,
              Skills: found.skills.map(({ name }) => name).join(", ") || "None",
            }}
          />
          <div className="flex flex-wrap gap-2">
            <Button small icon={Download} onClick={() => adopt(found)}>
              Import its skills
            </Button>
            {found.wantedAuth.map((wanted, index) => (
              <Button key={index} small icon={KeyRound} onClick={() => offer(wanted)}>
                Use {describeAuth(wanted)}
              </Button>
            ))}
          </div>
        </Callout>
      )}
      {found?.warnings.map((warning) => (
        <Callout key={warning} tone="warn" title={warning} />
      ))}
    </>
  );
}
