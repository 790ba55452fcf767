/** Between what a person types and what the API takes. `parse` throws words for the person. */
import { formatJson, toLocalInput } from "../_ui/format";

export interface Codec<Value> {
  format(value: Value): string;
  parse(text: string): Value;
}

/** Nothing typed is null. */
export const optional = <Value>(codec: Codec<Value>): Codec<Value | null> => ({
  format: (value) => (value == null ? "" : codec.format(value)),
  parse: (typed) => (typed.trim() === "" ? null : codec.parse(typed)),
});

export const text: Codec<string> = { format: (value) => value ?? "", parse: (typed) => typed };

/** Commas may group thousands. "1,5" is refused, since its comma could mean either thing. */
const decimal = /^(?=.*\d)(\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d*))?$/;

export const number: Codec<number> = {
  format: String,
  parse(typed) {
    if (!decimal.test(typed.trim().replace(/^-/, ""))) throw new Error("Must be a number, such as 10 or 0.5");
    return Number(typed.replaceAll(",", ""));
  },
};

/** Dollars for people, micro-USD for the API, and no floating point between them. */
export const dollars: Codec<number> = {
  format: (micros) =>
    String(micros)
      .padStart(7, "0")
      .replace(/(\d{6})$/, ".$1")
      .replace(/\.?0*$/, ""),
  parse(typed) {
    const match = decimal.exec(typed.replace("$", "").trim());
    if (!match) throw new Error("Must be an amount in dollars, such as 0.25");
    const [, whole = "", fraction = ""] = match;
    if (/[1-9]/.test(fraction.slice(6))) throw new Error("Must have at most six decimal places");
    return Number(whole.replaceAll(",", "") + fraction.slice(0, 6).padEnd(6, "0"));
  },
};

export const localTime: Codec<string> = {
  format: toLocalInput,
  parse: (typed) => new Date(typed).toISOString(),
};

const list = (separator: RegExp, joiner: string): Codec<string[]> => ({
  format: (items) => items?.join(joiner) ?? "",
  parse: (typed) => typed.split(separator).flatMap((item) => item.trim() || []),
});

export const lines = list(/\n/, "\n");
export const commas = list(/[,，\n]/, ", ");

export const json: Codec<unknown> = {
  format: formatJson,
  parse(typed) {
    try {
      return JSON.parse(typed.trim());
    } catch (error) {
      throw new Error(`Must be JSON. ${error instanceof Error ? error.message : ""}`, { cause: error });
    }
  },
};

export const headers: Codec<Record<string, string>> = {
  format: (pairs) => lines.format(Object.entries(pairs).map((pair) => pair.join(": "))),
  parse: (typed) =>
    Object.fromEntries(
      lines.parse(typed).map((line, index) => {
        const colon = line.indexOf(":");
        if (colon < 1) throw new Error(`Line ${index + 1} must look like Name: value`);
        return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
      }),
    ),
};
