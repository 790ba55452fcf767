/** The smallest Word, Excel and PDF files that are valid. */
import { deflateSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";

const schemas = "http://schemas.openxmlformats.org";
const relationships = `${schemas}/officeDocument/2006/relationships`;

const zip = (files: Record<string, string>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)]))));

const relate = (targets: [type: string, path: string][]) =>
  `<Relationships xmlns="${schemas}/package/2006/relationships">${targets
    .map(
      ([type, path], index) =>
        `<Relationship Id="r${index}" Type="${relationships}/${type}" Target="${path}"/>`,
    )
    .join("")}</Relationships>`;

export const run = (text: string) =>
  `<w:r><w:t xml:space="preserve">${text.replaceAll("\n", "</w:t><w:br/><w:t>")}</w:t></w:r>`;

/** With a level, Word numbers it. */
export const paragraph = (text: string, level?: number) =>
  `<w:p>${level === undefined ? "" : `<w:pPr><w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr></w:pPr>`}${run(text)}</w:p>`;

export const table = (rows: string[][]) =>
  `<w:tbl>${rows.map((row) => `<w:tr>${row.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")}</w:tr>`).join("")}</w:tbl>`;

export function docx(body: string, footnote = "") {
  const root = (name, xml) => `<w:${name} xmlns:w="${schemas}/wordprocessingml/2006/main">${xml}</w:${name}>`;
  const levels = [0, 1]
    .map((level) => `<w:lvl w:ilvl="${level}"><w:numFmt w:val="decimal"/></w:lvl>`)
    .join("");
  return zip({
    "word/document.xml": root("document", `<w:body>${body}</w:body>`),
    "word/numbering.xml": root(
      "numbering",
      `<w:abstractNum w:abstractNumId="0">${levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
    ),
    "word/footnotes.xml": root("footnotes", `<w:footnote w:id="1">${paragraph(footnote)}</w:footnote>`),
    "_rels/.rels": relate([["officeDocument", "word/document.xml"]]),
  });
}

function cell(address: string, value) {
  if (typeof value === "string") return `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
  if (typeof value === "boolean") return `<c r="${address}" t="b"><v>${Number(value)}</v></c>`;
  return `<c r="${address}"${value.days ? ' s="1"' : ""}><v>${value.days ?? value}</v></c>`;
}

/** Cells by address, in order. `{ days }` is a date as Excel stores it. */
export function xlsx(sheets: Record<string, Record<string, unknown>>) {
  const root = (name, xml) =>
    `<${name} xmlns="${schemas}/spreadsheetml/2006/main" xmlns:r="${relationships}">${xml}</${name}>`;
  function sheet(cells) {
    const rows = {};
    for (const [address, value] of Object.entries(cells))
      (rows[address.replace(/\D+/, "")] ??= []).push(cell(address, value));
    const xml = Object.keys(rows).map((row) => `<row r="${row}">${rows[row].join("")}</row>`);
    return root("worksheet", `<sheetData>${xml.join("")}</sheetData>`);
  }
  const names = Object.keys(sheets);
  const listed = names.map(
    (name, index) => `<sheet name="${name}" sheetId="${index + 1}" r:id="r${index}"/>`,
  );
  return zip({
    "xl/workbook.xml": root("workbook", `<sheets>${listed.join("")}</sheets>`),
    "xl/_rels/workbook.xml.rels": relate([
      ...names.map((_, index) => ["worksheet", `worksheets/${index}.xml`]),
      ["styles", "styles.xml"],
    ]),
    "xl/styles.xml": root("styleSheet", '<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'),
    ...Object.fromEntries(names.map((name, index) => [`xl/worksheets/${index}.xml`, sheet(sheets[name])])),
  });
}

const stream = (bytes: Buffer, entries = "") =>
  `<</Length ${bytes.length} ${entries}>>\nstream\n${bytes.toString("latin1")}\nendstream`;

const fonts = `/Font<</Latin<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>
  /Han<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font
    /Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>
    /FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6>>>>]>>>>`;

/** Each page is its content stream. `more` are objects that follow the pages', from 3 + 2 × pages on. */
function pdfOf(pages: string[], { resources = "", trailer = "", more = [] } = {}) {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${3 + 2 * index} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((content, index) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<<${fonts}${resources}>>/Contents ${4 + 2 * index} 0 R>>`,
      content,
    ]),
    ...more,
  ];
  let file = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, at) => {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  });
  const end = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R${trailer}>>\nstartxref\n${file.length}\n%%EOF`;
  return Buffer.from(file + index + end, "latin1");
}

const show = (line: string) =>
  /\p{Script=Han}/u.test(line)
    ? `/Han 10 Tf <${Buffer.from(line, "utf16le").swap16().toString("hex")}> Tj T*`
    : `/Latin 10 Tf (${line}) Tj T*`;

const page = (text: string) =>
  stream(Buffer.from(`BT 14 TL 40 750 Td ${text.split("\n").map(show).join("\n")} ET`));

export const pdf = (...pages: string[]) => pdfOf(pages.map(page));

export function lockedPdf() {
  const hash = `<${"ab".repeat(32)}>`;
  const trailer = `/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${hash}/U${hash}>>`;
  return pdfOf([page("Secret")], { trailer });
}

/** Spaces, 64 of them for each two bytes, and deflated on top of that. */
export function inflatingPdf(mebibytes: number) {
  const runs = Buffer.alloc((mebibytes * 2 ** 20) / 64, Buffer.of(129, 32));
  return pdfOf([stream(deflateSync(runs), "/Filter[/FlateDecode/RunLengthDecode]")]);
}

/** Each form draws the next ten times, twenty deep. */
export function endlessPdf() {
  const next = (number) => `/XObject<</Next ${number} 0 R>>`;
  const form = (content, resources) =>
    stream(Buffer.from(content), `/Subtype/Form/BBox[0 0 9 9]/Resources<<${fonts}${resources}>>`);
  const forms = Array.from({ length: 20 }, (_, depth) => form("/Next Do ".repeat(10), next(6 + depth)));
  const more = [...forms, form("BT /Latin 1 Tf (x) Tj ET", "")];
  return pdfOf([stream(Buffer.from("/Next Do"))], { resources: next(5), more });
}

/** The start of the container that holds `.doc`, `.xls` and encrypted Office files, and one stream's name. */
export const compoundFile = (streamName: string) =>
  Buffer.concat([
    Buffer.from("d0cf11e0a1b11ae1", "hex"),
    Buffer.alloc(504),
    Buffer.from(streamName, "utf16le"),
  ]);
