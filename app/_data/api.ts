/** React Query over the typed client. A query's key is its route's name, then its input. */
import {
  hashKey,
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { createContext, use, useMemo, useRef } from "react";
import { toast } from "sonner";
import { createClient, type ApiClient, type InputOf, type OutputOf } from "@/lib/api-client";
import type { RouteName } from "@/lib/contracts/routes";
import { askingFirst } from "./ask-first";
import { Declined, messageOf } from "./errors";

export const ApiContext = createContext(createClient());

export function useApi() {
  const api = use(ApiContext);
  return useMemo(() => askingFirst(api), [api]);
}

interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

type ListName = { [Name in RouteName]: OutputOf<Name> extends Page<unknown> ? Name : never }[RouteName];
type ItemOf<Name extends ListName> = OutputOf<Name> extends Page<infer Item> ? Item : never;

interface ReadOptions {
  enabled?: boolean;
  refetchInterval?: number;
  /** "static" is for a call to an outside server, which is made again only on request. */
  staleTime?: "static";
  /** Shows the last result while that of a new input is on its way. */
  keepPrevious?: boolean;
}

const queryOptions = ({ keepPrevious, ...options }: ReadOptions) => ({
  ...options,
  ...(keepPrevious && { placeholderData: keepPreviousData }),
});

const call = <Output>(api: ApiClient, name: RouteName, input: object) =>
  (api[name] as (input: object) => Promise<Output>)(input);

const readPage = <Item>(api: ApiClient, name: ListName, input: object, paging: object, signal: AbortSignal) =>
  call<Page<Item>>(api, name, {
    ...input,
    query: { ...("query" in input && Object(input.query)), ...paging },
    signal,
  });

export function useRead<Name extends RouteName>(
  name: Name,
  input: InputOf<Name>,
  { pollWhile, ...options }: ReadOptions & { pollWhile?: (data: OutputOf<Name>) => boolean } = {},
) {
  const api = useApi();
  return useQuery<OutputOf<Name>>({
    queryKey: [name, input],
    queryFn: ({ signal }) => call(api, name, { ...input, signal }),
    ...(pollWhile && { refetchInterval: ({ state }) => !!state.data && pollWhile(state.data) && 700 }),
    ...queryOptions(options),
  });
}

/** A list that grows a page at a time. */
export function usePages<Name extends ListName>(name: Name, input: InputOf<Name>, options: ReadOptions = {}) {
  const api = useApi();
  return useInfiniteQuery({
    queryKey: [name, input, "pages"],
    queryFn: ({ pageParam: cursor, signal }) => readPage<ItemOf<Name>>(api, name, input, { cursor }, signal),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    ...queryOptions(options),
  });
}

/** A whole list, such as the choices of a field. */
export function useAll<Name extends ListName>(name: Name, input: InputOf<Name>, options: ReadOptions = {}) {
  const api = useApi();
  return useQuery<ItemOf<Name>[]>({
    queryKey: [name, input, "all"],
    async queryFn({ signal }) {
      const items: ItemOf<Name>[] = [];
      let cursor: string | null = null;
      do {
        const page: Page<ItemOf<Name>> = await readPage(api, name, input, { cursor, limit: 500 }, signal);
        items.push(...page.items);
        cursor = page.nextCursor;
      } while (cursor);
      return items;
    },
    ...queryOptions(options),
  });
}

/**
 * A change made without a form. Whatever is on show is read again afterwards, and a refusal is a toast. Asking
 * for it again while it is under way does nothing.
 */
export function useAction<Input = void, Output = unknown>(
  act: (input: Input) => Promise<Output>,
  done?: string,
  mutationKey?: string[],
) {
  const client = useQueryClient();
  const underWay = useRef(new Set<string>());
  const mutation = useMutation({
    mutationKey,
    mutationFn: act,
    onSuccess: () => void (done && toast.success(done)),
    onError: (error) => void (error instanceof Declined || toast.error(messageOf(error))),
    onSettled: (_output, _error, input) =>
      client.invalidateQueries().finally(() => underWay.current.delete(hashKey([input]))),
  });
  const mutate: typeof mutation.mutate = (...args) => {
    const key = hashKey([args[0]]);
    if (underWay.current.has(key)) return;
    underWay.current.add(key);
    mutation.mutate(...args);
  };
  return { ...mutation, mutate };
}
