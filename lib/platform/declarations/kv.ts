import type { SchemaKit } from "../schema-kit";
import { declareTool } from "./declaration";

const MAX_KEY_LENGTH = 512;
const MAX_LISTED = 20_000;
const MAX_TTL_SECONDS = 100 * 365 * 86_400;

function keyText({ z }: SchemaKit) {
  return z
    .string()
    .max(MAX_KEY_LENGTH)
    .refine((text) => text.isWellFormed() && !text.includes("\0"), "Use text with no NUL in it");
}

function key(kit: SchemaKit) {
  return keyText(kit).min(1);
}

function ttl({ z, numeric }: SchemaKit) {
  return numeric(z.number().positive().max(MAX_TTL_SECONDS)).optional();
}

export const KV_GET = declareTool({
  name: "kv_get",
  description: "Reads a value from your key-value state, or gives `default` if there is none.",
  input: (kit) => kit.z.strictObject({ key: key(kit), default: kit.anyValue.optional() }),
  writes: false,
  script: {
    header: "platform.kv.get(key, default=None)",
    help: "The key's value, or default when it has none.",
  },
});

export const KV_SET = declareTool({
  name: "kv_set",
  description: "Stores a value of up to 1 MiB under a key, for good or for `ttl_seconds`.",
  input: (kit) =>
    kit.z.strictObject({ key: key(kit), value: kit.anyValue.optional(), ttl_seconds: ttl(kit) }),
  writes: true,
  script: {
    header: "platform.kv.set(key, value, ttl_seconds=None)",
    help: "Stores a value, for good or for ttl_seconds.",
  },
});

export const KV_DELETE = declareTool({
  name: "kv_delete",
  description: "Deletes a key, and tells whether it was there.",
  input: (kit) => kit.z.strictObject({ key: key(kit) }),
  writes: true,
  script: {
    header: "platform.kv.delete(key)",
    help: "Deletes a key, and tells whether it was there.",
  },
});

export const KV_LIST = declareTool({
  name: "kv_list",
  description: "Lists keys in order. For the next page, give the last key as `after`.",
  input: (kit) =>
    kit.z.strictObject({
      prefix: keyText(kit).default(""),
      after: keyText(kit).default(""),
      limit: kit.z.int().min(1).max(MAX_LISTED).default(1000),
    }),
  writes: false,
  script: {
    header: 'platform.kv.list(prefix="", after=None, limit=1000)',
    help: "The keys that start with prefix, in order. For the next page, give the last one as after.",
  },
});

export const KV_INCREMENT = declareTool({
  name: "kv_increment",
  description:
    "Adds `by` (default 1) to an integer, atomically, and gives the total. A missing key " +
    "starts at zero, and only then takes `ttl_seconds`.",
  input: (kit) =>
    kit.z.strictObject({ key: key(kit), by: kit.integer.optional(), ttl_seconds: ttl(kit) }),
  writes: true,
  script: {
    header: "platform.kv.increment(key, by=1, ttl_seconds=None)",
    help: "Adds to an integer atomically, and gives the total. A new key starts at 0 and takes ttl_seconds.",
  },
});
