import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test } from "vitest";
import { readText, UnreadableFile } from "@/server/runtimes/files";
import { readDocument } from "@/server/runtimes/files/read-document";
import * as make from "@/test/support/documents";
import { eventually } from "@/test/support/eventually";
import { filePart } from "@/test/support/hosting";

const { docx, paragraph, pdf, xlsx } = make;

const read = (format, bytes, options = {}) =>
  readDocument(filePart(bytes, { filename: "a" }), format, {
    workspaceId: "one",
    signal: new AbortController().signal,
    ...options,
  });

test("Word keeps its line breaks, numbers, rows and footnotes, and not what was deleted", async () => {
  const body = [
    paragraph("Buyer\nSup\u00adplier"),
    paragraph(""),
    ...[0, 1, 1, 0, 1].map((level) => paragraph("Clause", level)),
    make.table([
      ["Item", "Fee"],
      ["椅子", "120"],
    ]),
    `<w:p><w:del><w:r><w:delText>Old</w:delText></w:r></w:del><w:ins>${make.run("New")}</w:ins>
      <w:r><w:footnoteReference w:id="1"/></w:r></w:p>`,
  ];
  expect((await read("Word", docx(body.join(""), "Small print"))).split("\n\n")).toEqual([
    "Buyer\nSupplier",
    ...["1. Clause", "  1. Clause", "  2. Clause", "2. Clause", "  1. Clause"],
    "Item\tFee\n椅子\t120",
    "New[1]",
    "[1] Small print",
  ]);
});

test("Excel gives every sheet, with dates and numbers as people read them", async () => {
  const days = (days) => ({ days });
  const book = xlsx({
    Fees: { A1: "Chairs, red", C1: true, A9: 0.1 + 0.2, B9: 1234567890123 },
    Blank: {},
    日期: { A1: days(46082), B1: days(46082.38202546296), C1: days(0.5), D1: days(1.25) },
  });
  expect(await read("Excel", book)).toBe(
    'Sheet: Fees\n"Chairs, red",,TRUE\n0.3,1234567890123,\n\nSheet: 日期\n2026-03-01,2026-03-01 09:10:07,12:00:00,30:00:00',
  );
});

test("a PDF gives every page, Chinese in a font that is not embedded included", async () => {
  expect(await read("PDF", pdf("One\nTwo", "甲方与乙方"))).toBe("One\nTwo\n甲方与乙方");
});

/** Its directory says that the first entry unpacks to 100 bytes. */
function understated(zip: Buffer) {
  zip.writeUInt32LE(100, zip.indexOf("PK\x01\x02") + 24);
  return zip;
}

const small = { memoryMiB: 200, unpackedMiB: 1 };
const wordy = (count) => docx(paragraph("a").repeat(count));

test.each([
  ["a Word file that is cut short", "Word", () => wordy(1).subarray(0, 200), {}, "is damaged"],
  ["a Word file named as Excel", "Excel", () => wordy(1), {}, "is no Excel file"],
  ["a web page named as a PDF", "PDF", () => "<html>", {}, "is damaged"],
  ["an encrypted Office file", "Excel", () => make.compoundFile("EncryptedPackage"), {}, "password"],
  ["an encrypted PDF", "PDF", make.lockedPdf, {}, "password"],
  ["a .doc under a new name", "Word", () => make.compoundFile("WordDocument"), {}, "Save it as .docx"],
  ["a scan", "PDF", () => pdf(""), {}, "has no text.*OCR"],
  ["too much text", "Word", () => wordy(9), { characters: 8 }, "8 characters"],
  [
    "a zip that unpacks too far",
    "Word",
    () => wordy(20_000),
    small,
    "unpacks to more than the limit of 1 MiB",
  ],
  ["a zip that understates its size", "Word", () => understated(wordy(20_000)), small, "is damaged"],
  ["a huge sparse sheet", "Excel", () => xlsx({ A: { A1: 1, XFD99999: 2 } }), small, "200 MiB of memory"],
  ["a PDF that inflates", "PDF", () => make.inflatingPdf(400), small, "200 MiB of memory"],
  ["a PDF that never ends", "PDF", make.endlessPdf, { seconds: 1.5 }, "longer than the limit of 1.5 seconds"],
])("%s is refused by name", async (_, format, bytes, limits, why) => {
  const error = await read(format, bytes(), { limits }).catch((error) => error);
  expect(error).toBeInstanceOf(UnreadableFile);
  expect(error.message).toMatch(new RegExp(`^The file "a" .*${why}`));
});

test.each([
  ["a.xlsx", "", "is empty"],
  ["a.doc", "x", "is in an old Office format"],
])("%s holding %j is refused unread", async (filename, bytes, why) => {
  const reading = readText(filePart(bytes, { filename }), "one", new AbortController().signal);
  await expect(reading).rejects.toThrow(`"${filename}" ${why}`);
});

test("four are read at once and two for one workspace, and a cancel ends both readers and waiting", async () => {
  const started = [];
  const onStart = ({ process }) => started.push(process);
  subscribe("child_process", onStart);
  onTestFinished(() => void unsubscribe("child_process", onStart));
  const [first, rest] = [new AbortController(), new AbortController()];
  const begin = (workspaceId, { signal }) =>
    read("PDF", make.endlessPdf(), { workspaceId, signal }).catch(({ name }) => name);

  const reads = [begin("a", first), begin("a", rest), begin("a", rest)];
  expect(started.length).toBe(2);
  reads.push(begin("b", rest), begin("c", rest), begin("d", rest));
  expect(started.length).toBe(4);

  first.abort();
  await eventually(() => expect(started.length).toBe(5));
  rest.abort();
  expect(await Promise.all(reads)).toEqual(Array(6).fill("AbortError"));
  expect(started.map(({ signalCode }) => signalCode)).toEqual(Array(5).fill("SIGKILL"));
});
