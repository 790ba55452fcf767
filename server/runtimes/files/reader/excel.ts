import { stringify } from "csv-stringify/sync";
import readXlsxFile from "read-excel-file/node";
import type { Job } from "./protocol";

/** Excel counts days from here, so a time of day or a duration is a date just after it. */
const dayZero = Date.UTC(1899, 11, 30);
const yearOne = Date.UTC(1901, 0, 1);

/** A cell has no time zone, and its fraction of a day may fall just short of the second that was typed. */
function writeDate(date: Date): string {
  if (Number.isNaN(date.getTime())) return "#VALUE!";
  const time = Math.round(date.getTime() / 1000) * 1000;
  const written = new Date(time).toISOString().replace("T", " ").replace(".000Z", "");
  if (time < dayZero || time >= yearOne) return written.replace(" 00:00:00", "");
  return String(Math.floor((time - dayZero) / 3_600_000)).padStart(2, "0") + written.slice(-6);
}

const cast = {
  date: writeDate,
  boolean: (value: boolean) => (value ? "TRUE" : "FALSE"),
  // Excel shows 15 digits, which hides the noise in a sum such as 0.1 + 0.2.
  number: (value: number) => String(Number.isInteger(value) ? value : Number(value.toPrecision(15))),
};

/** Each sheet as CSV under its name, without its empty rows. */
export async function extractText({ bytes }: Job): Promise<string> {
  const sheets = await readXlsxFile(bytes);
  return sheets
    .flatMap(({ sheet, data }) => {
      const rows = data.filter((row) => row.some((cell) => cell !== null));
      return rows.length > 0 ? `Sheet: ${sheet}\n${stringify(rows, { cast, eof: false })}` : [];
    })
    .join("\n\n");
}
