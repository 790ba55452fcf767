import { stringify } from "csv-stringify/sync";

export const csvType = "text/csv; charset=utf-8";

/** A refund starts with a minus sign, but is no formula. */
const asNumber = (value: number | bigint) => ({ value: String(value), escape_formulas: false });

/** For a spreadsheet. `columns` gives each field's heading, which only the first rows of a file have. */
export const toCsv = (rows: object[], columns: Record<string, string>, isFirst = true) =>
  stringify(rows, {
    columns,
    header: isFirst,
    // Without it, Excel does not read UTF-8.
    bom: isFirst,
    record_delimiter: "windows",
    escape_formulas: true,
    // Spreadsheets in much of the world split on semicolons, which would start a new cell inside a name.
    quoted_string: true,
    cast: {
      number: asNumber,
      bigint: asNumber,
      boolean: (value) => String(value).toUpperCase(),
      date: (value) => value.toISOString().slice(0, 19).replace("T", " "),
    },
  });
