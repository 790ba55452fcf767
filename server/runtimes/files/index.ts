/** The files that callers send: from a part to its bytes, and from its bytes to text. */
export { fromDataUrl, isDataUrl, withBytes } from "./bytes";
export { isFile, UnreadableFile, whyNotTaken } from "./file";
export { decodeText, isOfficeFile, isTextFile, readText } from "./text";
