import { useMutation } from "@tanstack/react-query";
import { Download, KeyRound, Search } from "lucide-react";
import { useEffect, useRef } from "react";
import { useFormContext, useWatch } from "react-hook-form";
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
  const { control, getValues, setValue } = useFormContext<AgentForm>();
  const [url, endpoint] = useWatch({ control, name: ["runtime.url", "runtime.endpoint"] });
  const lastAdopted = useRef<Found>(undefined);

  /** Empty, or as an earlier find left it. */
  function isUntouched(name: keyof Found & keyof AgentForm) {
    const value = getValues(name);
    return !value?.length || JSON.stringify(value) === JSON.stringify(lastAdopted.current?.[name]);
  }

  function adopt(found: Found) {
    const change = { shouldDirty: true };
    for (const name of ["name", "description"] as const) {
      if (isUntouched(name)) setValue(name, found[name], change);
    }
    setValue("skills", found.skills, change);
    for (const name of ["inputModes", "outputModes"] as const) {
      if (found[name]?.length) setValue(name, found[name], change);
      else if (isUntouched(name)) setValue(name, null, change);
    }
    lastAdopted.current = found;
  }

  function offer(wanted: WantedAuth) {
    const auth = getValues("runtime.auth");
    const scope = (wanted.type === "oauth" && wanted.scope) || auth.scope;
    setValue("runtime.auth", { ...auth, ...wanted, scope }, { shouldDirty: true });
  }

  function onFound(found: Found) {
    if (isUntouched("skills")) adopt(found);
    const [wanted] = found.wantedAuth;
    const runtime = getValues("runtime");
    const hasAuth = remoteOf(runtime).auth || agent?.hasRemoteToken || runtime.auth.type !== "bearer";
    if (wanted && !hasAuth) offer(wanted);
  }

  const look = useMutation({
    async mutationFn() {
      const found = await api.inspectRemote({
        body: { ...remoteOf(getValues("runtime")), agentId: agent?.id, forDraft: !!agent?.draftRevision },
      });
      if (!found.ok) throw new Error(found.error);
      return found;
    },
  });
  const { data: found, error, reset } = look;
  // A result is about one address. Once reset, a late one is dropped too.
  useEffect(reset, [reset, url, endpoint]);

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
      <Button
        icon={Search}
        busy={look.isPending}
        onClick={() => look.mutate(undefined, { onSuccess: onFound })}
      >
        Find the agent
      </Button>
      {error && (
        <Callout tone="bad" title="No A2A agent was found">
          {messageOf(error)}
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
