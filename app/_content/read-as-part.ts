import type { Part } from "@/lib/content";

export function readAsPart(file: File): Promise<Part> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(reader.error);
    reader.onload = () =>
      resolve({
        raw: String(reader.result).split(",")[1] ?? "",
        filename: file.name,
        mediaType: file.type || undefined,
      });
    reader.readAsDataURL(file);
  });
}
