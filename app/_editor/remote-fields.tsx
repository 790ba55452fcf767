import { useMutation } from "@tanstack/react-query";
import { Download, Search } from "lucide-react";
import { useFormContext } from "react-hook-form";
import type { Agent, RemoteInspection } from "@/lib/contracts/agents";
import { useApi } from "../_data/api";
import { messageOf } from "../_data/errors";
import * as codecs from "../_forms/codecs";
import { CheckField, FieldRow, TextField } from "../_forms/fields";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Facts } from "../_ui/card";
import { remoteOf, type Draft } from "./draft";

type Found = Extract<RemoteInspection, { ok: true }>;

export function RemoteFields({ agent }: { agent?: Agent }) {
  const api = useApi();
  const { getValues, setValue } = useFormContext<Draft>();

  function adopt({ name, description, skills, inputModes, outputModes }: Found) {
    const change = { shouldDirty: true };
    if (!getValues("name")) setValue("name", name, change);
    if (!getValues("description")) setValue("description", description, change);
    setValue("skills", skills, change);
    if (inputModes?.length) setValue("inputModes", inputModes, change);
    if (outputModes?.length) setValue("outputModes", outputModes, change);
  }

  const look = useMutation({
    async mutationFn() {
      const found = await api.inspectRemote({
        body: { ...remoteOf(getValues("runtime")), agentId: agent?.id },
      });
      if (!found.ok) throw new Error(found.error);
      if (getValues("skills").length === 0) adopt(found);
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
      <FieldRow>
        <TextField
          name="runtime.auth.token"
          label="Bearer token"
          type="password"
          autoComplete="new-password"
          hint={
            agent?.hasRemoteToken
              ? "One is stored. It is kept until you change either address."
              : "Optional. Stored encrypted."
          }
        />
        <TextField
          name="runtime.endpoint"
          label="Endpoint"
          type="url"
          codec={codecs.optional(codecs.text)}
          hint="Optional. For a Card that names the wrong host."
        />
      </FieldRow>
      {agent?.hasRemoteToken && <CheckField name="runtime.auth.forget" label="Forget the stored token" />}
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
          <Button small icon={Download} onClick={() => adopt(found)}>
            Import its skills
          </Button>
        </Callout>
      )}
      {found?.warnings.map((warning) => (
        <Callout key={warning} tone="warn" title={warning} />
      ))}
    </>
  );
}
