import type { Data } from "@/lib/kernel/data/data";
import type { Transaction } from "@/lib/kernel/db/database";
import type {
  Handlers,
  KeptCall,
  OutputPreviews,
  ScriptHooks,
  ScriptRename,
  ScriptUse,
} from "./types";

export type Publication = Pick<
  ScriptUse,
  "noun" | "name" | "function" | "takesRequest" | "whyNotChanged"
>;

export function describeUse({ noun, name }: Publication): string {
  return `the ${noun} "${name}"`;
}

/** The hooks of every feature that builds on scripts. They run in turn, sharing one connection. */
export class HookList {
  private readonly all: ScriptHooks[] = [];

  add(hooks: ScriptHooks): void {
    this.all.push(hooks);
  }

  async uses(scriptIds: readonly string[], db: Transaction): Promise<ScriptUse[]> {
    const uses: ScriptUse[] = [];
    for (const hooks of this.all) uses.push(...((await hooks.uses?.(scriptIds, db)) ?? []));
    return uses;
  }

  outputPreviews(): OutputPreviews {
    const previews = this.all.find((hooks) => hooks.outputPreviews)?.outputPreviews;
    if (!previews) throw new Error("Nothing on this server makes outputs");
    return previews;
  }

  async handlers(scriptId: string): Promise<Handlers | undefined> {
    return this.all.find((hooks) => hooks.handlers)?.handlers?.(scriptId);
  }

  async journaledCall(runId: string, version: number): Promise<KeptCall | undefined> {
    return this.all.find((hooks) => hooks.journaledCall)?.journaledCall?.(runId, version);
  }

  whyNotResponse(value: Data): string | undefined {
    return this.all.find((hooks) => hooks.whyNotResponse)?.whyNotResponse?.(value);
  }

  async renaming(rename: ScriptRename, tx: Transaction): Promise<void> {
    for (const hooks of this.all) await hooks.renaming?.(rename, tx);
  }

  async saved(scriptId: string, tx: Transaction): Promise<void> {
    for (const hooks of this.all) await hooks.saved?.(scriptId, tx);
  }

  async deleting(scriptId: string, tx: Transaction): Promise<void> {
    for (const hooks of this.all) await hooks.deleting?.(scriptId, tx);
  }
}
