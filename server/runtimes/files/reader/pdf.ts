import { extractText as extractPages, getDocumentProxy, getResolvedPDFJS } from "unpdf";
import type { Job } from "./protocol";

await getResolvedPDFJS();

/** Many Chinese fonts draw a character and its radical with one glyph, which a PDF then names as the radical. */
const radicals = /[\u2f00-\u2fd5]/g;

export async function extractText({ bytes, cMaps }: Job): Promise<string> {
  const options = { cMapUrl: `${cMaps}/`, cMapPacked: true, verbosity: 0 };
  const { text: pages } = await extractPages(await getDocumentProxy(new Uint8Array(bytes), options));
  return pages.join("\n").replace(radicals, (radical) => radical.normalize("NFKC"));
}
