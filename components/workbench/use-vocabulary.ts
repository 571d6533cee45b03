import { useApiQuery } from "@/components/api/hooks";
import type { Vocabulary } from "@/components/editor/assistance";
import { useScript } from "@/components/scripts/script-context";
import type { Validation } from "@/lib/scripts/schemas";
import { useDraft } from "./draft";

export function useVocabulary(validation: Validation | undefined): Vocabulary {
  const script = useScript();
  const { language } = useDraft();
  const reference = useApiQuery("GET /portal/reference", { language }, { staleTime: "static" });
  const connections = useApiQuery("GET /portal/connections", {});
  return {
    language,
    reference: reference.data?.items ?? [],
    connections: connections.data?.items ?? [],
    // A source that is half typed does not compile, and so seems to define nothing.
    functions: validation?.functions.length ? validation.functions : script.functions,
  };
}
