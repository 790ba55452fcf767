import { useEffect, useState } from "react";
import { useFormContext } from "react-hook-form";
import { AgentCard } from "../_content/agent-card";
import { useRead } from "../_data/api";
import { messageOf } from "../_data/errors";
import { Card } from "../_ui/card";
import { Skeleton } from "../_ui/empty";
import { inputOf, noAuth, type AgentForm } from "./agent-form";

/** Stands in for fields that are still empty. None of these but the name is on a Card. */
const withBlanksFilled = ({ name, runtime, ...values }: AgentForm): AgentForm => ({
  ...values,
  name: name.trim() || "Untitled agent",
  runtime: {
    ...runtime,
    providerId: "00000000-0000-0000-0000-000000000000",
    model: "model",
    url: "https://example.invalid",
    endpoint: null,
    auth: noAuth,
  },
});

function useDebouncedValues() {
  const { getValues, subscribe } = useFormContext<AgentForm>();
  const [values, setValues] = useState(() => structuredClone(getValues()));
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = subscribe({
      formState: { values: true },
      callback() {
        clearTimeout(timer);
        timer = setTimeout(() => setValues(structuredClone(getValues())), 300);
      },
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [getValues, subscribe]);
  return values;
}

export function CardPreview({ version, agentId }: { version: number; agentId?: string }) {
  const body = { ...inputOf(withBlanksFilled(useDebouncedValues())), version, agentId };
  const { data, error } = useRead("previewCard", { body }, { keepPrevious: true });
  return (
    <Card title="Card preview" description="What callers will be told.">
      {data ? (
        <AgentCard card={data} />
      ) : error ? (
        <p className="text-muted wrap-anywhere">The preview waits for this: {messageOf(error)}</p>
      ) : (
        <Skeleton />
      )}
    </Card>
  );
}
