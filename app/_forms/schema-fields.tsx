/** Fields made from a JSON Schema, for a module's options. What has no field of its own is edited as JSON. */
import type { z } from "zod";
import { capitalize } from "../_ui/format";
import * as codecs from "./codecs";
import { CheckField, FieldGroup, FieldRow, SelectField, TextField } from "./fields";
import { ListField } from "./list-field";

export type Schema = z.core.JSONSchema.JSONSchema;

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const propertiesOf = ({ properties = {} }: Schema) =>
  Object.entries(properties).flatMap(([key, schema]) => (isSchema(schema) ? [{ key, schema }] : []));

/** "maxLength" → "Max length" */
const labelOf = (key: string) => capitalize(key.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase());

function blankOf(schema: Schema): unknown {
  if (schema.default !== undefined) return schema.default;
  if (schema.enum) return schema.enum[0];
  if (schema.type === "object") return blankObject(schema);
  return schema.type === "array" ? [] : schema.type === "string" ? "" : undefined;
}

const blankObject = (object: Schema) =>
  Object.fromEntries(propertiesOf(object).map(({ key, schema }) => [key, blankOf(schema)]));

export function SchemaFields({ name, schema: object }: { name: string; schema: Schema }) {
  return propertiesOf(object).map(({ key, schema }) => (
    <SchemaField key={key} name={`${name}.${key}`} label={schema.title ?? labelOf(key)} schema={schema} />
  ));
}

function SchemaField({ name, label, schema }: { name: string; label: string; schema: Schema }) {
  const field = { name, label, hint: schema.description };
  const { type, items } = schema;
  const numeric = type === "number" || type === "integer";

  if (schema.enum && (type === "string" || numeric)) {
    return (
      <SelectField
        {...field}
        numeric={numeric}
        options={schema.enum.map((option) => [`${option}`, `${option}`])}
      />
    );
  }
  if (type === "boolean") return <CheckField {...field} />;
  if (type === "string") return <TextField {...field} />;
  if (numeric) return <TextField {...field} inputMode="decimal" codec={codecs.optional(codecs.number)} />;
  if (type === "object" && schema.properties) {
    const fields = <SchemaFields name={name} schema={schema} />;
    return (
      <FieldGroup {...field}>
        <div className="space-y-4 border-l-2 pl-3">
          {propertiesOf(schema).length === 2 ? <FieldRow>{fields}</FieldRow> : fields}
        </div>
      </FieldGroup>
    );
  }
  if (type === "array" && isSchema(items) && items.type === "string") {
    return <TextField {...field} hint={field.hint ?? "One on each line."} rows={4} codec={codecs.lines} />;
  }
  if (type === "array" && isSchema(items) && items.properties) {
    const noun = (items.title ?? label.replace(/s$/, "")).toLowerCase();
    return (
      <ListField {...field} noun={noun} blank={blankObject(items)}>
        {(path) => <SchemaFields name={path} schema={items} />}
      </ListField>
    );
  }
  return <TextField {...field} rows={4} mono codec={codecs.optional(codecs.json)} />;
}
