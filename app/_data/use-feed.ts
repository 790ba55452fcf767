import { useQueryClient, type Query, type QueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { RouteName } from "@/lib/contracts/routes";
import type { FeedEvent, TaskDetail } from "@/lib/contracts/tasks";
import { useApi } from "./api";
import { createRefresher } from "./refresher";

const named =
  (...names: RouteName[]) =>
  ({ queryKey }: Query) =>
    names.some((name) => name === queryKey[0]);

const detailOf = (query: Query) =>
  named("getTask")(query) ? (query.state.data as TaskDetail | undefined) : undefined;

/** A task is shown with its children, which change without a word in its own log. */
function tasksShownBy(query: Query): string[] {
  const { params } = query.queryKey[1] as { params: { id: string } };
  return [params, ...(detailOf(query)?.children ?? [])].map(({ id }) => id);
}

/** An open task follows its output closely, lists a little behind, and sums at leisure. */
function createListener(client: QueryClient) {
  const refreshTask = createRefresher(client, 100);
  const refreshLists = createRefresher(client, 600);
  const refreshSums = createRefresher(client, 5000);
  const isTask = named("getTask", "getTimeline");

  return (event: FeedEvent) => {
    if (event.type === "resync") refreshLists(() => true);
    else {
      const changed = new Set(event.tasks.map(({ id }) => id));
      refreshTask((query) => isTask(query) && tasksShownBy(query).some((id) => changed.has(id)));
      refreshLists(named("listTasks", "listApprovals", "listAgentKeys"));
      // Why a task waits depends on other tasks.
      refreshLists((query) => !!detailOf(query)?.waiting);
      refreshSums(named("getUsage", "listLedger", "listRecoveries"));
      refreshSums(named("listCustomers", "getCustomer", "getStatement"));
    }
  };
}

/** Keeps what is on show up to date. Returns false while the connection is lost. */
export function useFeed(): boolean {
  const api = useApi();
  const client = useQueryClient();
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    const hear = createListener(client);
    let source: EventSource | undefined;
    let retry: ReturnType<typeof setTimeout> | undefined;

    function disconnect() {
      source?.close();
      clearTimeout(retry);
    }

    function connect() {
      disconnect();
      // A browser opens only six connections to a host, so a hidden tab gives its own up.
      if (document.hidden) return;
      source = new EventSource(api.urlOf("watchTasks"));
      source.onopen = () => setConnected(true);
      source.onmessage = ({ data }) => hear(JSON.parse(data));
      // EventSource would give up for good after an error status, such as a proxy's during a restart.
      source.onerror = () => {
        disconnect();
        setConnected(false);
        void client.invalidateQueries({ queryKey: ["getMe"] }, { cancelRefetch: false });
        retry = setTimeout(connect, 1500);
      };
    }

    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      disconnect();
      document.removeEventListener("visibilitychange", connect);
    };
  }, [api, client]);

  return connected;
}
