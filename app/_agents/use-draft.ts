import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Agent } from "@/lib/contracts/agents";
import { useApi } from "../_data/api";
import { statusOf } from "../_data/errors";

/** Null where the agent has none. */
export function useDraft({ id, draftRevision }: Agent) {
  const api = useApi();
  const read = (signal: AbortSignal) =>
    api
      .getDraft({ params: { id }, signal })
      .catch((error) => (statusOf(error) === 404 ? null : Promise.reject(error)));
  return useQuery({
    queryKey: ["getDraft", { id, draftRevision }],
    queryFn: ({ signal }) => (draftRevision ? read(signal) : null),
    placeholderData: keepPreviousData,
  });
}
