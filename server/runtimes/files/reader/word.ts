import mammoth from "mammoth";
import type { Job } from "./protocol";

/** One object stands for each level of each list. */
interface ListLevel {
  level: string;
  isOrdered: boolean;
}

/** As much of mammoth's document tree as text needs. */
interface Element {
  type: string;
  children?: Element[];
  value?: string;
  checked?: boolean;
  numbering?: ListLevel | null;
  notes?: { resolve(reference: Element): { body: Element[] } | null };
}

/** mammoth's own raw text runs the words around a line break together, and drops rows, numbers and footnotes. */
function write(document: Element): string {
  const counts = new Map<ListLevel, number>();
  const notes: Element[][] = [];

  function marker(list: ListLevel): string {
    const depth = Number(list.level);
    for (const other of counts.keys()) if (Number(other.level) > depth) counts.delete(other);
    counts.set(list, (counts.get(list) ?? 0) + 1);
    return `${"  ".repeat(depth)}${list.isOrdered ? `${counts.get(list)}.` : "-"} `;
  }

  const blocks = (elements: Element[], gap: string) =>
    elements
      .map(textOf)
      .filter((text) => text.trim())
      .join(gap);

  function textOf(element: Element): string {
    const { children = [], numbering } = element;
    switch (element.type) {
      case "text":
        return element.value?.replaceAll("\u00ad", "") ?? "";
      case "tab":
        return "\t";
      case "break":
        return "\n";
      case "checkbox":
        return element.checked ? "☒" : "☐";
      case "noteReference":
        return `[${notes.push(document.notes?.resolve(element)?.body ?? [])}]`;
      case "paragraph":
        return (numbering ? marker(numbering) : "") + children.map(textOf).join("");
      case "table":
        return blocks(children, "\n");
      case "tableRow":
        return children.map(textOf).join("\t");
      case "tableCell":
        return blocks(children, " ").replaceAll("\n", " ");
      default:
        return children.map(textOf).join("");
    }
  }

  const body = blocks(document.children ?? [], "\n\n");
  return [body, ...notes.map((note, index) => `[${index + 1}] ${blocks(note, " ").trim()}`)].join("\n\n");
}

export async function extractText({ bytes }: Job): Promise<string> {
  let text = "";
  function transformDocument(document: Element): Element {
    text = write(document);
    // Nothing is left to make HTML of, so no picture is unpacked.
    return { ...document, children: [] };
  }
  await mammoth.convertToHtml({ buffer: bytes }, { transformDocument, includeEmbeddedStyleMap: false });
  return text;
}
