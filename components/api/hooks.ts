import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from "@tanstack/react-query";
import { toast } from "sonner";
import { useOneAtATime } from "@/components/ui/once";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";
import type { Page } from "@/lib/kernel/operations/schemas";
import { api, describeError, type Input, type Item, type Output, type Route } from "./client";

interface ReadOptions {
  enabled?: boolean;
  /** Milliseconds between refreshes, for what changes on its own. */
  refetchInterval?: number | false;
  staleTime?: number | "static";
}

/** Reads an operation. With `keepPrevious`, the last answer stays up while a new input loads. */
export function useApiQuery<Key extends Route>(
  route: Key,
  input: Input<Key>,
  { keepPrevious, ...options }: ReadOptions & { keepPrevious?: boolean } = {},
): UseQueryResult<Output<Key>> {
  return useQuery({
    queryKey: [route, input],
    queryFn: ({ signal }) => api(route, input, signal),
    ...(keepPrevious && { placeholderData: keepPreviousData }),
    ...options,
  });
}

export interface ListResult<Entry> {
  /** The items of every page loaded so far. */
  data: Entry[] | undefined;
  error: Error | null;
  refetch(): unknown;
  hasMore: boolean;
  isLoadingMore: boolean;
  loadMore(): void;
}

/** Reads a list page by page. The rows stay up while a changed filter loads. */
export function useApiList<Key extends Route>(
  route: Key,
  input: Input<Key>,
  options: ReadOptions = {},
): ListResult<Item<Key>> {
  const query = useInfiniteQuery({
    queryKey: [route, input, "pages"],
    queryFn: ({ signal, pageParam }) => {
      const paged = { ...(input as object), cursor: pageParam } as Input<Key>;
      return api(route, paged, signal) as Promise<Page<Item<Key>>>;
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor ?? undefined,
    placeholderData: keepPreviousData,
    ...options,
  });
  return {
    data: query.data?.pages.flatMap((page) => page.items),
    error: query.error,
    refetch: query.refetch,
    hasMore: query.hasNextPage,
    isLoadingMore: query.isFetchingNextPage,
    loadMore: () => void query.fetchNextPage(),
  };
}

export type Write<Key extends Route, Variables = Input<Key>> = Omit<
  UseMutationResult<Output<Key>, Error, Variables>,
  "mutate" | "mutateAsync"
> & {
  mutate(input: Variables): void;
  mutateAsync(input: Variables): Promise<Output<Key>>;
};

export interface WriteOptions<Key extends Route, Variables = unknown> {
  /** A toast for when it has worked. */
  success?: string;
  /** The write counts as under way until what this returns has settled. */
  onSuccess?(output: Output<Key>, input: Variables): unknown;
  /** Toasts a failure. Leave it off under `Form` and `Confirm`, which show failures in place. */
  toastErrors?: boolean;
  /** Whether what is on the page is read again afterwards. Default: true. */
  refresh?: boolean;
}

/** A write. Asked for again while it is under way, it is still sent once. */
export function useWrite<Key extends Route, Variables>(
  { success, onSuccess, toastErrors, refresh = true }: WriteOptions<Key, NoInfer<Variables>>,
  send: (input: Variables) => Promise<Output<Key>>,
): Write<Key, Variables> {
  const queries = useQueryClient();
  const once = useOneAtATime<Output<Key>>();
  const mutation = useMutation({
    mutationFn: send,
    onSuccess: async (output, input) => {
      if (refresh) await queries.invalidateQueries();
      if (success) toast.success(success);
      await onSuccess?.(output, input);
    },
    onError: (error) => {
      if (toastErrors) toast.error(withLabelsOnly(describeError(error)));
    },
  });
  const mutateAsync = (input: Variables): Promise<Output<Key>> =>
    once(() => mutation.mutateAsync(input), JSON.stringify(input));
  // A failure is in the result's `error`.
  const mutate = (input: Variables): void => void mutateAsync(input).catch(() => {});
  return { ...mutation, mutate, mutateAsync };
}

/** A write that replaces nothing. A PUT or a PATCH goes through `useEdit` or `useEditForm`. */
export function useApiMutation<Key extends Exclude<Route, `${"PUT" | "PATCH"} ${string}`>>(
  route: Key,
  options: WriteOptions<Key, Input<Key>> = {},
): Write<Key> {
  return useWrite(options, (input: Input<Key>) => api(route, input));
}
