import { z } from "zod";
import type { ScriptSettings } from "@/lib/triggers/trigger";
import { bindingFields, withoutDefaultMethod } from "./binding";
import { type BindingStore, usesOf } from "./binding-store";
import { BindingHandlers } from "./script-hooks";

const schema = bindingFields
  .extend({ enabled: z.boolean().default(true) })
  .overwrite(withoutDefaultMethod);

export function exportedBinding(bindings: BindingStore): ScriptSettings<z.output<typeof schema>> {
  return {
    schema,
    path: "/portal/scripts/{id}/endpoint",
    async read(id) {
      const binding = await bindings.ofScript(id);
      if (!binding) return undefined;
      const { scriptId, updatedAt, ...settings } = binding;
      return settings;
    },
    use: usesOf,
    handlers: (settings) => new BindingHandlers(settings),
    describe: ({ endpoint, auth_mode }) => ({
      set: `bind /endpoints/${endpoint} (${auth_mode})`,
      remove: `unbind /endpoints/${endpoint}`,
    }),
    check: (settings) => bindings.check(settings),
    uniqueNames: {
      isTaken: async (name) => Boolean(await bindings.named(name)),
      refusal: (name) => `Another script is bound to /endpoints/${name}.`,
    },
  };
}
