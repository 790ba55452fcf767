import { describe, expect, test } from "vitest";
import { decodeText, fromDataUrl, whyNotTaken } from "@/server/runtimes/files";
import { excel, mediaTypeOf, word } from "@/server/runtimes/media-types";
import { CallerFiles, modelInputModes } from "@/server/runtimes/model/caller-files";
import { textMemo, withFilesAsRead } from "@/server/tasks/file-memos";
import { filePart } from "@/test/support/hosting";

const utf16 = (text) => Buffer.from(text, "utf16le");

describe("text", () => {
  test.each([
    ["UTF-16LE with a BOM", utf16("\ufeff甲方,1\r\n"), "text/csv"],
    ["UTF-16BE with a BOM", utf16("\ufeff甲方,1\r\n").swap16(), "text/csv"],
    ["a BOM that contradicts the charset", utf16("\ufeff甲方,1\n"), "text/csv; charset=utf-8"],
    ["a BOM and a charset that is none", "\ufeff甲方,1\r", "text/csv; charset=utf-8-sig"],
    ["a declared charset", Buffer.from("bcd7b7bd2c310a", "hex"), 'Text/CSV; Charset="GB2312"'],
  ])("in %s reads like clean text", (_, bytes, mediaType) => {
    expect(decodeText(filePart(bytes, { mediaType }))).toBe("甲方,1\n");
  });

  test("that says Latin-1 is Windows-1252, as in a browser", () => {
    expect(decodeText(filePart(Buffer.of(0x80, 0xe9), { mediaType: "text/plain;charset=iso-8859-1" }))).toBe(
      "€é",
    );
  });

  test.each([
    [Buffer.of(0xe9), "is not valid UTF-8"],
    [utf16("\ufeffab").subarray(0, 5), "is not valid UTF-16LE"],
    [utf16("name,fee"), "UTF-16 with no BOM"],
  ])("whose charset cannot be told is refused, and not guessed: %#", (bytes, why) => {
    expect(() => decodeText(filePart(bytes, { filename: "a.csv" }))).toThrow(
      new RegExp(`"a.csv" .*${why}.*charset=`),
    );
  });
});

describe("a data: URL", () => {
  test.each([
    ["data:text/plain;base64,Y2Fmw6k=", {}],
    ["DATA:text/plain; BASE64,Y2Fm%0Aw6k", {}],
    ["data:,caf%C3%A9", {}],
    ["data:,café", {}],
    ["data:;charset=latin1,caf%E9", {}],
    ["data:text/plain;charset=windows-1252;base64,Y2Fm6Q==", { mediaType: "text/plain" }],
    ["data:application/octet-stream;base64,Y2Fmw6k=", { filename: "a.txt" }],
  ])("%s is read", (url, fields) => {
    const file = fromDataUrl({ url, ...fields });
    expect([mediaTypeOf(file), decodeText(file)]).toEqual(["text/plain", "café"]);
  });

  test("keeps a # and a % that nobody escaped", () => {
    expect(decodeText(fromDataUrl({ url: "data:,Clause #3: 5% a day" }))).toBe("Clause #3: 5% a day");
  });

  test("with no type is what its name says", () => {
    expect(mediaTypeOf(fromDataUrl({ url: "data:;base64,UEs=", filename: "a.docx" }))).toBe(word);
  });

  test.each([
    ["data:text/plain", "no comma"],
    ["data:text/plain;base64,not base64!", "not base64"],
  ])("%s is refused", (url, why) => expect(() => fromDataUrl({ url })).toThrow(why));
});

describe("media types", () => {
  test.each([
    ["a.csv", "application/vnd.ms-excel", "text/csv"],
    ["a.csv", "text/comma-separated-values", "text/csv"],
    ["A.DOCX ", "application/x-zip-compressed", word],
    ["a.docx", "application/zip", word],
    ["a.docx", "application/msword", word],
    ["a.docx", "application/wps-office.docx", word],
    ["a.docm", "", word],
    ["a.xlsx", "application/vnd.ms-excel", excel],
    ["a.ts", "video/mp2t", "text/plain"],
    ["a.ts", "video/vnd.dlna.mpeg-tts", "text/plain"],
    ["a.py", "", "text/plain"],
    ["Dockerfile", "", "text/plain"],
    ["a.md", "", "text/markdown"],
    ["a.sh", "application/x-sh", "application/x-sh"],
    ["a.jfif", "", "image/jpeg"],
    [undefined, "image/jpg", "image/jpeg"],
    [undefined, "application/x-pdf", "application/pdf"],
    ["a.pdf", "application/force-download", "application/pdf"],
    [undefined, "application/x-yaml", "application/yaml"],
  ])("%s sent as %j is %s, to a model and to an owner who lists that", (filename, mediaType, type) => {
    const file = filePart("x", { filename, mediaType });
    expect(mediaTypeOf(file)).toBe(type);
    expect(whyNotTaken(file, modelInputModes)).toBeUndefined();
    expect(whyNotTaken(file, [type])).toBeUndefined();
    expect(whyNotTaken(file, ["audio/*"])).toContain(`does not take ${type}`);
  });

  test.each([
    ["a.csv", "application/vnd.ms-excel", "application/vnd.ms-excel"],
    ["a.csv", "text/plain", "text/csv"],
    ["a.jpg", "image/jpeg", "image/jpg"],
    ["a.yml", "text/yaml", "application/x-yaml"],
    ["a.zip", "application/x-zip-compressed", "application/zip"],
  ])("%s sent as %s is taken by an owner who lists %s", (filename, mediaType, mode) => {
    expect(whyNotTaken(filePart("x", { filename, mediaType }), [mode])).toBeUndefined();
  });

  test.each([
    ["a.ts", "video/mp2t", "does not take video/mp2t"],
    ["a.zip", "application/zip", '"a.zip" is none of these'],
    ["a.xls", "application/vnd.ms-excel", '"a.xls" is in an old Office format'],
    ["a.doc", "", "Save it as .docx"],
    ["a.xyz123", "", "needs a mediaType"],
  ])("a real %s is refused by a model agent", (filename, mediaType, why) => {
    const packets = Buffer.alloc(188 * 3, Buffer.concat([Buffer.of(0x47), Buffer.alloc(187)]));
    expect(whyNotTaken(filePart(packets, { filename, mediaType }), modelInputModes)).toContain(why);
  });
});

describe("in a later task", () => {
  const said = (...parts) => ({ kind: "message", message: { parts } });
  const forModel = (transcript) => {
    const files = new CallerFiles();
    for (const moment of transcript) files.add(moment);
    return transcript[0].message.parts.map((part) => files.forModel(part).text);
  };

  test("a long document and a fetched file say the same in less room", () => {
    const [document, url] = [
      filePart("picture".repeat(999), { filename: "a.docx" }),
      "https://example.test/b",
    ];
    const transcript = [
      said(document, { url }),
      textMemo(document, "Dear Buyer"),
      { kind: "memo", name: "file", value: { url, file: filePart("Milk", { mediaType: "text/plain" }) } },
    ];
    const texts = ['<file name="a.docx">\nDear Buyer\n</file>', "<file>\nMilk\n</file>"];
    expect(forModel(transcript)).toEqual(texts);
    expect(forModel(withFilesAsRead(transcript))).toEqual(texts);
    expect(JSON.stringify(withFilesAsRead(transcript)).length).toBeLessThan(300);
  });

  test("a file that was never read is only named", () => {
    const parts = [
      filePart("PK", { filename: "a.docx" }),
      filePart(Buffer.of(0xe9), { filename: "a.txt" }),
      { url: "data:;base64,!" },
    ];
    expect(forModel([said(...parts)])).toEqual(
      [": a.docx", ": a.txt", ""].map((name) => `[A file that could not be read${name}]`),
    );
  });
});
