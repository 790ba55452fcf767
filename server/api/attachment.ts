/** RFC 6266: a plain name for simple clients, and the whole one percent-encoded. Neither can be a path. */
function contentDisposition(filename: string): string {
  const name = filename.slice(-200).replace(/[\p{Cc}\p{Cs}/\\]/gu, "_");
  const encoded = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename="${name.replace(/[^\w. -]/g, "_")}"; filename*=UTF-8''${encoded}`;
}

export const attachment = (body: BodyInit, filename: string, contentType: string) =>
  new Response(body, {
    headers: {
      "content-type": contentType,
      "content-disposition": contentDisposition(filename),
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    },
  });
