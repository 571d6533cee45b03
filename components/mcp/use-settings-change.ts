import { api, type Output } from "@/components/api/client";
import { useApiMutation } from "@/components/api/hooks";

export type Settings = Output<"GET /admin/settings/mcp">;

/** A save replaces the whole, so an edit is made to the settings as they are now, not as shown. */
export function useSettingsChange(
  success: string,
): (edit: (current: Settings) => Partial<Settings>) => Promise<Settings> {
  const save = useApiMutation("PUT /admin/settings/mcp", { success });
  return async (edit) => save.mutateAsync(edit(await api("GET /admin/settings/mcp", {})));
}
