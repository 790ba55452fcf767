import { Pencil, RotateCcw } from "lucide-react";
import { useFormContext, useWatch } from "react-hook-form";
import { useAll } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { FieldGroup, SelectField } from "../_forms/fields";
import { SchemaFields } from "../_forms/schema-fields";
import { Button } from "../_ui/button";
import type { AgentForm } from "./agent-form";

export function ModuleFields() {
  const { setValue, control } = useFormContext<AgentForm>();
  const name = useWatch({ control, name: "runtime.name" });
  const customised = useWatch({ control, name: "runtime.options", compute: (options) => options !== null });
  const setOptions = (options: object | null) => setValue("runtime.options", options, { shouldDirty: true });

  return (
    <Loaded query={useAll("listModules", {})}>
      {(modules) => {
        const {
          description,
          optionsSchema,
          defaultOptions = {},
        } = modules.find((module) => module.name === name) ?? {};
        return (
          <>
            <SelectField
              name="runtime.name"
              label="Module"
              hint={description}
              options={modules.map((module) => [module.name, module.name])}
              onChange={() => setOptions(null)}
            />
            {optionsSchema && (
              <FieldGroup name="runtime.options" label="Options">
                {customised ? (
                  <div className="space-y-4">
                    <SchemaFields name="runtime.options" schema={optionsSchema} />
                    <Button small icon={RotateCcw} onClick={() => setOptions(null)}>
                      Use the defaults
                    </Button>
                  </div>
                ) : (
                  <div className="bg-sunken flex flex-wrap items-center justify-between gap-2 rounded-lg border p-2 pl-3">
                    <p className="text-muted">It runs with the module's defaults.</p>
                    <Button small icon={Pencil} onClick={() => setOptions(defaultOptions)}>
                      Edit options
                    </Button>
                  </div>
                )}
              </FieldGroup>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
