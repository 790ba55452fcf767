import type { UseInfiniteQueryResult, UseQueryResult } from "@tanstack/react-query";
import { CloudOff, Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../_ui/button";
import { Empty, Skeleton } from "../_ui/empty";
import { messageOf, statusOf } from "./errors";
import { NotFound } from "./not-found";

type Query<Data> = UseQueryResult<Data> | UseInfiniteQueryResult<Data>;

/** What was read last stays on show through an outage, but not once Berth says that it is gone or forbidden. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error } = query;
  if (statusOf(error) === 404) return <NotFound />;
  if (statusOf(error) === 403) {
    return (
      <Empty icon={Lock} title="You cannot see this">
        {messageOf(error)}
      </Empty>
    );
  }
  if (data !== undefined) return children(data);
  if (!error) return <Skeleton />;
  return (
    <Empty
      icon={CloudOff}
      title="This could not be loaded"
      action={<Button onClick={() => query.refetch()}>Try again</Button>}
    >
      {messageOf(error)}
    </Empty>
  );
}

interface ListProps<Item> {
  query: Query<Item[]>;
  empty: ReactNode;
  children: (items: Item[]) => ReactNode;
}

export function List<Item>({ query, empty, children }: ListProps<Item>) {
  return (
    <>
      <Loaded query={query}>{(items) => (items.length > 0 ? children(items) : empty)}</Loaded>
      {"hasNextPage" in query && query.hasNextPage && (
        <div className="border-t p-2 text-center">
          <Button variant="ghost" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Show more
          </Button>
        </div>
      )}
    </>
  );
}
