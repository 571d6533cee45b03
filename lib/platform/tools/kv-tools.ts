import type { z } from "zod";
import type { Data } from "@/lib/kernel/data/data";
import {
  type KeyValues,
  type KvStore,
  scriptNamespace,
  userNamespace,
} from "@/lib/platform/kv/kv-store";
import type { ToolDeclaration } from "../declarations/declaration";
import { KV_DELETE, KV_GET, KV_INCREMENT, KV_LIST, KV_SET } from "../declarations/kv";
import { defineTool, type Prepared } from "../define-tool";
import type { BuiltInTool } from "../tool";

export function kvTools(store: KvStore): BuiltInTool[] {
  function kvTool<Input extends z.ZodObject>(
    declaration: ToolDeclaration<Input>,
    run: (values: KeyValues, input: z.output<Input>) => Promise<Data>,
  ): BuiltInTool {
    return defineTool(declaration, (input, { actor, scriptId, draft, step, checkState }) => {
      const owner = scriptId ? scriptNamespace(scriptId) : userNamespace(actor.userId);
      const stored = store.namespace(owner, step);
      const call: Prepared = {
        // A draft's writes go no further than its overlay.
        mutates: draft ? false : undefined,
        recovery: "step",
        audit: { key: input.key, prefix: input.prefix },
        run: () => run(draft ? draft.kv.over(stored) : stored, input),
      };
      return checkState ? checkState().then(() => call) : call;
    });
  }

  return [
    kvTool(KV_GET, async (values, input) => {
      const value = await values.get(input.key);
      return value === undefined ? (input.default ?? null) : value;
    }),
    kvTool(KV_SET, async (values, input) => {
      await values.set(input.key, input.value ?? null, input.ttl_seconds);
      return null;
    }),
    kvTool(KV_DELETE, (values, input) => values.delete(input.key)),
    kvTool(KV_LIST, (values, range) => values.list(range)),
    kvTool(KV_INCREMENT, (values, input) =>
      values.increment(input.key, BigInt(input.by ?? 1), input.ttl_seconds),
    ),
  ];
}
