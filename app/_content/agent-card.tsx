import { z } from "zod";
import { Badge } from "../_ui/badge";
import { Facts } from "../_ui/card";
import { CodeBlock } from "../_ui/copy";
import { formatJson } from "../_ui/format";
import { Tabs } from "../_ui/tabs";

const text = z.string().catch("");
const list = <Item extends z.ZodType>(item: Item) => z.array(item).catch([]);

/** The part of an A2A Card that is worth a summary. */
export const cardSummary = z.object({
  name: text,
  description: text,
  version: text,
  supportedInterfaces: list(z.object({ protocolBinding: text, protocolVersion: text })),
  defaultInputModes: list(text),
  defaultOutputModes: list(text),
  skills: list(z.object({ id: text, name: text, description: text, tags: list(text), examples: list(text) })),
});

const distinct = (values: string[]) => [...new Set(values)].join(", ");

export function AgentCard({ card }: { card: object }) {
  const { name, description, version, supportedInterfaces, skills, ...modes } = cardSummary.parse(card);
  const summary = (
    <div className="space-y-4 wrap-anywhere">
      <div>
        <p className="text-base font-semibold">{name}</p>
        <p className="text-muted line-clamp-6">{description}</p>
      </div>
      <Facts
        facts={{
          Version: version,
          A2A: distinct(supportedInterfaces.map((entry) => entry.protocolVersion)),
          Over: distinct(
            supportedInterfaces.map((entry) =>
              entry.protocolBinding.replace(/^urn:.*:(\w+):v\d+$/, "$1").toUpperCase(),
            ),
          ),
          Takes: distinct(modes.defaultInputModes),
          Gives: distinct(modes.defaultOutputModes),
        }}
      />
      <ul aria-label="Skills on the Card" className="space-y-2">
        {skills.map((skill, index) => (
          <li key={index} className="bg-sunken space-y-1 rounded-lg border p-2.5">
            <p className="font-medium">{skill.name}</p>
            <p className="text-muted line-clamp-3 text-xs">{skill.description}</p>
            <p className="flex flex-wrap gap-1 empty:hidden">
              {skill.tags.map((tag, position) => (
                <Badge key={position}>{tag}</Badge>
              ))}
            </p>
          </li>
        ))}
      </ul>
    </div>
  );
  return (
    <Tabs
      label="Card"
      panels={{ Summary: summary, JSON: <CodeBlock label="Card JSON" code={formatJson(card)} /> }}
    />
  );
}
