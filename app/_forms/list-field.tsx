import { ChevronRight, Plus, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { get, useFieldArray, useFormState, useWatch } from "react-hook-form";
import { Button, IconButton } from "../_ui/button";
import { FieldGroup } from "./fields";

interface ListFieldProps {
  name: string;
  label: string;
  hint?: string;
  /** What one item is called. */
  noun: string;
  blank: object;
  /** Given the path of an item, such as `skills.2`. */
  children: (path: string) => ReactNode;
}

/** A list of objects, each of which opens to be edited. */
export function ListField({ noun, blank, children, ...group }: ListFieldProps) {
  const { fields, append, remove } = useFieldArray({ name: group.name, keyName: "rowKey" });
  const [added, setAdded] = useState(false);
  return (
    <FieldGroup {...group}>
      {fields.length > 0 && (
        <ul className="divide-y rounded-lg border">
          {fields.map(({ rowKey }, index) => (
            <Item
              key={rowKey}
              path={`${group.name}.${index}`}
              noun={noun}
              startOpen={added && index === fields.length - 1}
              onRemove={() => remove(index)}
            >
              {children}
            </Item>
          ))}
        </ul>
      )}
      <Button
        small
        icon={Plus}
        onClick={() => {
          setAdded(true);
          append(blank);
        }}
      >
        Add {noun}
      </Button>
    </FieldGroup>
  );
}

/** The first text in an item's title, name or id. */
function titleOf(value: unknown): string | undefined {
  if (typeof value === "string") return value || undefined;
  if (typeof value !== "object" || value === null) return undefined;
  const likely = ["title", "name", "id"].map((name) => get(value, name));
  return [...likely, ...Object.values(value)].map(titleOf).find(Boolean);
}

interface ItemProps extends Pick<ListFieldProps, "noun" | "children"> {
  path: string;
  startOpen: boolean;
  onRemove: () => void;
}

function Item({ path, noun, startOpen, onRemove, children }: ItemProps) {
  const [opened, setOpened] = useState(startOpen);
  const invalid = !!get(useFormState({ name: path }).errors, path);
  if (invalid && !opened) setOpened(true);
  const title = titleOf(useWatch({ name: path })) ?? `New ${noun}`;
  return (
    <li>
      <div className="flex items-center pr-1.5">
        <button
          type="button"
          aria-expanded={opened}
          onClick={() => setOpened(!opened)}
          className="flex min-w-0 flex-1 items-center gap-1.5 rounded-lg px-2.5 py-2 text-left -outline-offset-2"
        >
          <ChevronRight className={opened ? "text-muted rotate-90" : "text-muted"} />
          <span className="truncate">{title}</span>
        </button>
        <IconButton icon={Trash2} label={`Remove ${title}`} onClick={onRemove} />
      </div>
      {/* Kept in the form while closed, so that an error can find its field and open it. */}
      <div hidden={!opened} className="bg-sunken space-y-4 border-t p-3">
        {children(path)}
      </div>
    </li>
  );
}
