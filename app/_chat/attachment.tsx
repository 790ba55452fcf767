import { Download, FileText } from "lucide-react";
import { useEffect, useState } from "react";
import type { ChatFile } from "@/lib/chat";
import { formatBytes } from "../_ui/format";
import { asRefused } from "./client";

export type FetchFile = (fileId: string) => Promise<Blob>;

/** Never SVG, which can hold a script: a blob's URL has the page's own origin. */
const pictureTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const maxPreviewBytes = 5 * 2 ** 20;

function usePreview({ id, mediaType = "", bytes }: ChatFile, fetchFile: FetchFile) {
  const [url, setUrl] = useState<string>();
  const [fetchOnce] = useState(() => fetchFile);
  useEffect(() => {
    if (!pictureTypes.includes(mediaType) || bytes > maxPreviewBytes) return;
    const made = fetchOnce(id).then((blob) => URL.createObjectURL(new Blob([blob], { type: mediaType })));
    // Without a preview, it is still there to download.
    made.then(setUrl, () => {});
    return () => void made.then(URL.revokeObjectURL, () => {});
  }, [id, mediaType, bytes, fetchOnce]);
  return { url, drop: () => setUrl(undefined) };
}

export function Attachment({ file, fetchFile }: { file: ChatFile; fetchFile: FetchFile }) {
  const preview = usePreview(file, fetchFile);
  const [problem, setProblem] = useState<string>();

  /** A plain link could not carry the visitor's secret. */
  async function download() {
    try {
      const href = URL.createObjectURL(await fetchFile(file.id));
      Object.assign(document.createElement("a"), { href, download: file.name }).click();
      setTimeout(URL.revokeObjectURL, 60_000, href);
      setProblem(undefined);
    } catch (error) {
      setProblem(asRefused(error).message);
    }
  }

  return (
    <>
      {preview.url && <img src={preview.url} alt={file.name} onError={preview.drop} />}
      <button className="file" aria-label={`Download ${file.name}`} onClick={download}>
        <FileText />
        <span>{file.name}</span>
        <small>{formatBytes(file.bytes)}</small>
        <Download />
      </button>
      {problem && <p className="notice">{problem}</p>}
    </>
  );
}
