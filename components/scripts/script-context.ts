import { createContext, use } from "react";
import type { ScriptDetail } from "@/lib/scripts/schemas";

export const ScriptContext = createContext<ScriptDetail | null>(null);

/** The script whose page this is. */
export function useScript(): ScriptDetail {
  const script = use(ScriptContext);
  if (!script) throw new Error("useScript is for pages under /automations/[id].");
  return script;
}
