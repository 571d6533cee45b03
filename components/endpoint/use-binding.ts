import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, type Output } from "@/components/api/client";
import { useScript } from "@/components/scripts/script-context";

const ROUTE = "GET /portal/scripts/{id}/endpoint";

export type Binding = Output<typeof ROUTE>;

/** The script's binding, or `null` when it has none. */
export function useBinding(): UseQueryResult<Binding | null> {
  const { id, uses } = useScript();
  const isBound = uses.some(({ kind }) => kind === "endpoint");
  return useQuery({
    queryKey: [ROUTE, { id }, isBound],
    queryFn: ({ signal }) => (isBound ? api(ROUTE, { id }, signal) : null),
  });
}
