import { parse } from "yaml";
import { withApi } from "./management-client";
import type { OutputOptions } from "./output";

export async function exportWorkspace({ json }: OutputOptions): Promise<void> {
  const text = await withApi(async (api) => (await api.exportWorkspace()).text());
  process.stdout.write(json ? `${JSON.stringify(parse(text))}\n` : text);
}
