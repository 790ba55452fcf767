import { useQuery } from "@tanstack/react-query";
import type { TimelineEntry } from "@/lib/contracts/timeline";
import { useApi } from "../_data/api";

/** A task's whole log. It only grows, so each read asks just for what has come since the last. */
export function useLog(id: string) {
  const api = useApi();
  return useQuery({
    queryKey: ["getTimeline", { params: { id } }],
    structuralSharing: false,
    async queryFn({ client, queryKey, signal }) {
      let log = client.getQueryData<TimelineEntry[]>(queryKey) ?? [];
      for (;;) {
        const query = { cursor: log.at(-1)?.seq, limit: 500 };
        const { items, nextCursor } = await api.getTimeline({ params: { id }, query, signal });
        if (items.length > 0) log = [...log, ...items];
        if (!nextCursor) return log;
      }
    },
  });
}
