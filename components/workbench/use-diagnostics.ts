import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "@/components/api/client";
import { useScript } from "@/components/scripts/script-context";
import type { Validation } from "@/lib/scripts/schemas";
import { useDraft } from "./draft";

const ROUTE = "POST /portal/scripts/{id}/validate";
const PAUSE_MS = 350;

/** What the server finds in the editor's source, checked whenever typing pauses. */
export function useDiagnostics(): { validation: Validation | undefined; error: Error | null } {
  const { id, libraries } = useScript();
  const { source: typed, language } = useDraft();
  const [source, setSource] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSource(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const input = { id, source, language };
  const { data, error } = useQuery({
    // The same source loads something else once a library has been saved.
    queryKey: [ROUTE, input, libraries],
    queryFn: ({ signal }) => api(ROUTE, input, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { validation: data, error };
}
