import type { Editable } from "@/lib/kernel/operations/editable";
import { claimsOf, register, scriptIdOf } from "./declared/registration";
import { withoutStanding } from "./declared/standing";
import { functionHistory } from "./declared/schema-follower";
import { type DeclarationStatus, statusOf } from "./declared/status";
import type { Registry } from "./registry";
import type { McpSettings } from "./settings";
import type { SettingsStore } from "./settings-store";

export function editableSettings(store: SettingsStore): Editable<unknown, McpSettings> {
  return {
    read: "GET /admin/settings/mcp",
    load: async (tx) => (await store.read(tx)).settings,
    edited: (settings) => settings,
  };
}

/** One script's part of the settings, so that an edit to another script's tools stops no write. */
export function editableTools(
  store: SettingsStore,
  registry: Registry,
): Editable<{ id: string }, { tools: DeclarationStatus[] }> {
  return {
    read: "GET /portal/scripts/{id}/tools",
    async load(tx, { id }) {
      const stored = await store.read(tx);
      const all = stored.settings.scripting.endpoints;
      const names = new Set(
        all.filter((entry) => scriptIdOf(entry, stored) === id).flatMap(claimsOf),
      );
      // Another script's declaration matters only if it takes one of these names first.
      const endpoints = all.filter((entry) => claimsOf(entry).some((name) => names.has(name)));
      const settings = { ...stored.settings, scripting: { endpoints } };
      const judged = await register(
        { ...stored, settings },
        registry.nameOwners(),
        async (scriptId) => (await functionHistory(tx, scriptId, 1)).flat(),
      );
      const own = judged.filter(({ scriptId }) => scriptId === id);
      return { tools: own.map((each) => statusOf(each, settings.providers.scripting)) };
    },
    edited: ({ tools }) => tools.map(withoutStanding),
  };
}
