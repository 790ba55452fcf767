/** What the agent's model costs its owner, beside what callers pay for it. */
import { useWatch } from "react-hook-form";
import { isSameModel, providerRates, type ProviderRates } from "@/lib/contracts/model-prices";
import { describeLoss, isFree } from "@/lib/losing-price";
import { formatMicroUsd } from "@/lib/money";
import { useAction, useApi, useRead } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { FieldRow, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Opener } from "../_ui/opener";
import type { AgentForm } from "./agent-form";

function describeRates(rates: ProviderRates): string {
  const perMillion = Object.entries({
    input: rates.perMillionInputTokens,
    "cached input": rates.perMillionCacheReadTokens,
    output: rates.perMillionOutputTokens,
    reasoning: rates.perMillionReasoningTokens,
  }).flatMap(([what, rate]) => (rate === undefined ? [] : `${formatMicroUsd(rate)} ${what}`));
  return `${perMillion.join(", ")} per 1M tokens${rates.perCall ? `, and ${formatMicroUsd(rates.perCall)} a call` : ""}`;
}

/** Null goes back to the list price. The provider is read first, so that its other models keep theirs. */
function useSaveOverride(id: string, model: string) {
  const api = useApi();
  return async (rates: ProviderRates | null) => {
    const { modelPrices } = await api.getProvider({ params: { id } });
    const others = modelPrices.filter((each) => !isSameModel(each.model, model));
    await api.updateProvider({
      params: { id },
      body: { modelPrices: rates ? [...others, { model, ...rates }] : others },
    });
  };
}

export function ModelCosts() {
  const [kind, providerId, model, allowed = []] = useWatch<
    AgentForm,
    ["runtime.kind", "runtime.providerId", "runtime.model", "models"]
  >({
    name: ["runtime.kind", "runtime.providerId", "runtime.model", "models"],
  });
  return (kind === "model" ? [{ providerId, model }] : allowed).map((each, index) => (
    <ModelCost key={index} id={each.providerId} model={each.model.trim()} />
  ));
}

function ModelCost({ id, model }: { id: string; model: string }) {
  const [price, maxOutputTokens] = useWatch<AgentForm, ["priceMicroUsd", "maxOutputTokens"]>({
    name: ["priceMicroUsd", "maxOutputTokens"],
  });
  const enabled = !!id && !!model;
  const { data } = useRead(
    "getModelPrice",
    { params: { id }, query: { model } },
    { enabled, keepPrevious: true },
  );
  const save = useSaveOverride(id, model);
  const reset = useAction(() => save(null));
  if (!enabled || !data) return null;

  const { list, override } = data;
  const cost = override ?? list;
  const loss = cost && describeLoss(price, maxOutputTokens, cost);
  return (
    <>
      <div className="bg-sunken flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg px-3 py-2.5">
        <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
          <p>
            {list
              ? `List price of ${model}: ${describeRates(list)}.`
              : `The list price of ${model} is unknown.`}
          </p>
          {override && <p>You pay {describeRates(override)}.</p>}
          <p className="text-muted text-xs">
            {cost &&
              cost.perMillionOutputTokens > 0 &&
              isFree(price) &&
              "The agent is free, so all of that is your cost. "}
            Callers never see this.
          </p>
        </div>
        {override && (
          <Button small variant="ghost" busy={reset.isPending} onClick={() => reset.mutate()}>
            Forget my price
          </Button>
        )}
        <Opener
          small
          dialog={(close) => <OverrideDialog model={model} start={cost} onSave={save} onClose={close} />}
        >
          Set what I pay
        </Opener>
      </div>
      {loss && (
        <Callout tone="warn" title="This price loses money">
          {loss}
        </Callout>
      )}
    </>
  );
}

interface OverrideDialogProps {
  model: string;
  start: ProviderRates | null;
  onSave: (rates: ProviderRates) => Promise<void>;
  onClose: () => void;
}

const blank = Object.fromEntries(Object.keys(providerRates.shape).map((name) => [name, null]));

function OverrideDialog({ model, start, onSave, onClose }: OverrideDialogProps) {
  const amount = { codec: codecs.optional(codecs.dollars), inputMode: "decimal" } as const;
  const required = {
    ...amount,
    check: (value: unknown) => (value === null ? "Required; 0 if it is free" : undefined),
  };
  return (
    <FormDialog<Record<string, number | null | undefined>>
      title={`What you pay for ${model}`}
      description="In US dollars, per 1M tokens. It holds from now on, for every agent that uses this model at this provider."
      action="Save price"
      values={{ ...blank, ...start }}
      onSubmit={(values) =>
        onSave(
          Object.fromEntries(Object.entries(values).filter(([, rate]) => rate !== null)) as ProviderRates,
        )
      }
      onClose={onClose}
    >
      <FieldRow>
        <TextField name="perMillionInputTokens" label="Input" {...required} />
        <TextField name="perMillionOutputTokens" label="Output" {...required} />
      </FieldRow>
      <FieldRow>
        <TextField
          name="perMillionCacheReadTokens"
          label="Read from the cache"
          placeholder="As input"
          {...amount}
        />
        <TextField
          name="perMillionCacheWriteTokens"
          label="Written to the cache"
          placeholder="As input"
          {...amount}
        />
      </FieldRow>
      <FieldRow>
        <TextField name="perMillionReasoningTokens" label="Reasoning" placeholder="As output" {...amount} />
        <TextField name="perCall" label="And for each call" placeholder="Nothing" {...amount} />
      </FieldRow>
    </FormDialog>
  );
}
