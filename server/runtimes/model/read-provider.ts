import { batched } from "../../core/batch";
import type { Client } from "../../core/client";
import { Prisma } from "../../core/database";

export interface ProviderRow {
  workspaceId: string;
  name: string;
  kind: string;
  api: string | null;
  baseUrl: string | null;
  sealedApiKey: string | null;
  trusted: boolean;
  modelPrices?: string;
}

const readRows = (query: Client["queryDirectly"]) =>
  batched(
    async (ids: string[]) => {
      const rows = await query<ProviderRow & { id: string }>(Prisma.sql`
        -- prepare: read-providers
        SELECT id, workspace_id AS "workspaceId", name, kind, api, base_url AS "baseUrl",
          sealed_api_key AS "sealedApiKey", trusted, model_prices AS "modelPrices"
        FROM providers WHERE id = ANY (string_to_array(${[...new Set(ids)].join()}::text, ',')::uuid[])`);
      return ids.map((id) => rows.find((row) => row.id === id.toLowerCase()));
    },
    { capacity: 200 },
  );

const readers = new WeakMap<Client["queryDirectly"], ReturnType<typeof readRows>>();

/** Every model call reads its provider anew, so that an edit holds at once. Calls that begin together share a statement. */
export async function readProvider({ queryDirectly }: Client, id: string, workspaceId: string) {
  const read = readers.get(queryDirectly) ?? readRows(queryDirectly);
  readers.set(queryDirectly, read);
  const row = await read(id);
  return row?.workspaceId === workspaceId ? row : undefined;
}
