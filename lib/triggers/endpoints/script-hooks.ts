import { dictOf } from "@/lib/kernel/data/dict";
import type { ScriptHooks } from "@/lib/scripts/types";
import type { BindingStore } from "./binding-store";
import { PathTemplate } from "./path-template";
import { InvalidResponse, toResponse } from "./stages/handler-response";

/** What saves, drafts and tests need to know, to treat a handler as its endpoint would. */
export function endpointHooks(bindings: BindingStore): ScriptHooks {
  return {
    async pathParameters(scriptId, path) {
      const binding = await bindings.ofScript(scriptId);
      if (!binding) return undefined;
      // An endpoint's name holds nothing that is special in a pattern.
      const rest = path.replace(new RegExp(`^/endpoints/${binding.endpoint}(?=/|$)`), "");
      try {
        const values = new PathTemplate(binding.path).match(rest);
        return values && dictOf(values);
      } catch (error) {
        if (error instanceof URIError) return undefined;
        throw error;
      }
    },
    whyNotResponse(value) {
      try {
        toResponse(value);
        return undefined;
      } catch (error) {
        if (error instanceof InvalidResponse) return error.message;
        throw error;
      }
    },
  };
}
