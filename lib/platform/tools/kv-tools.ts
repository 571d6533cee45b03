import { z } from "zod";
import type { Data } from "@/lib/kernel/data/data";
import {
  type KeyValues,
  type KvStore,
  scriptNamespace,
  userNamespace,
} from "@/lib/platform/kv/kv-store";
import { anyValue, defineTool, numeric } from "../define-tool";
import type { Tool } from "../tool";

const MAX_KEY_LENGTH = 512;
const MAX_LISTED = 20_000;
const MAX_TTL_SECONDS = 100 * 365 * 86_400;

const keyText = z
  .string()
  .max(MAX_KEY_LENGTH)
  .refine((text) => text.isWellFormed() && !text.includes("\0"), "Use text with no NUL in it");
const key = keyText.min(1);
const ttl = numeric(z.number().positive().max(MAX_TTL_SECONDS)).optional();
const integer = z
  .custom<number | bigint>(
    (value) => typeof value === "bigint" || Number.isSafeInteger(value),
    "Give an int",
  )
  .meta({ type: "integer" });

interface KvDefinition<Input extends z.ZodObject> {
  name: string;
  description: string;
  writes: boolean;
  input: Input;
  run(values: KeyValues, input: z.output<Input>): Promise<Data>;
}

export function kvTools(store: KvStore): Tool[] {
  function kvTool<Input extends z.ZodObject>({ writes, run, ...rest }: KvDefinition<Input>): Tool {
    return defineTool({
      ...rest,
      readOnly: !writes,
      scriptAccess: "all",
      prepare(input, { actor, scriptId, draft }) {
        const owner = scriptId ? scriptNamespace(scriptId) : userNamespace(actor.userId);
        const stored = store.namespace(owner);
        return {
          // A draft's writes go no further than its overlay.
          mutates: writes && !draft,
          audit: { key: input.key, prefix: input.prefix },
          run: () => run(draft ? draft.kv.over(stored) : stored, input),
        };
      },
    });
  }

  return [
    kvTool({
      name: "kv_get",
      description: "Reads a value from your key-value state, or gives `default` if there is none.",
      writes: false,
      input: z.strictObject({ key, default: anyValue.optional() }),
      async run(values, input) {
        const value = await values.get(input.key);
        return value === undefined ? (input.default ?? null) : value;
      },
    }),
    kvTool({
      name: "kv_set",
      description: "Stores a value of up to 1 MiB under a key, for good or for `ttl_seconds`.",
      writes: true,
      input: z.strictObject({ key, value: anyValue.optional(), ttl_seconds: ttl }),
      async run(values, input) {
        await values.set(input.key, input.value ?? null, input.ttl_seconds);
        return null;
      },
    }),
    kvTool({
      name: "kv_delete",
      description: "Deletes a key, and tells whether it was there.",
      writes: true,
      input: z.strictObject({ key }),
      run: (values, input) => values.delete(input.key),
    }),
    kvTool({
      name: "kv_list",
      description: "Lists keys in order. For the next page, give the last key as `after`.",
      writes: false,
      input: z.strictObject({
        prefix: keyText.default(""),
        after: keyText.default(""),
        limit: z.int().min(1).max(MAX_LISTED).default(1000),
      }),
      run: (values, range) => values.list(range),
    }),
    kvTool({
      name: "kv_increment",
      description:
        "Adds `by` (default 1) to an integer, atomically, and gives the total. A missing key " +
        "starts at zero, and only then takes `ttl_seconds`.",
      writes: true,
      input: z.strictObject({ key, by: integer.optional(), ttl_seconds: ttl }),
      run: (values, input) => values.increment(input.key, BigInt(input.by ?? 1), input.ttl_seconds),
    }),
  ];
}
