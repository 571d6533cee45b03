import type { ConcernSource } from "@/lib/kernel/operations/attention";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import type { ScriptOperations } from "./operations";

export function libraryUpdates(invoker: Invoker<ScriptOperations>): ConcernSource {
  return async (reader, context) => {
    const { items } = await invoker.invoke("GET /portal/library-updates", {}, reader, context);
    return items.map(({ id, name, libraries }) => ({
      kind: "library_update",
      severity: "info",
      title: `${name} loads a library that has a newer version`,
      detail: libraries
        .map((pin) => `${pin.name}: version ${pin.version} of ${pin.latest_version}.`)
        .join(" "),
      script_id: id,
      page: `/automations/${id}`,
    }));
  };
}
