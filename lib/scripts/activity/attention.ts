import { z } from "zod";
import { isAdmin } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { operation, type OperationTable, type RouteKey } from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import { pinnedLibrary } from "@/lib/scripts/schemas";

const KEY_WARNING_MS = 14 * DAY_MS;

const attentionItem = z.object({
  kind: z.enum(["bot_check", "refused_tool", "failing_schedule", "expiring_key", "library_update"]),
  severity: z.enum(["error", "warning", "info"]),
  title: z.string(),
  detail: z.string(),
  script_id: z.string().nullable(),
  at: z.string().nullable().describe("When the key expires, or when the run failed"),
});
type Item = z.infer<typeof attentionItem>;

/** Calls another feature's operation as the reader, and takes what `shape` names from its answer. */
type Read = <Shape extends z.ZodType>(
  route: RouteKey,
  shape: Shape,
  input?: Record<string, unknown>,
) => Promise<z.output<Shape>>;

async function readAll<Shape extends z.ZodType>(
  read: Read,
  route: RouteKey,
  item: Shape,
  filter: Record<string, unknown> = {},
): Promise<z.output<Shape>[]> {
  const items: z.output<Shape>[] = [];
  let cursor: string | undefined;
  do {
    const page = await read(route, pageOf(item), { ...filter, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

async function botCheckProblems(read: Read): Promise<Item[]> {
  const shape = z.object({ problems: z.array(z.string()) });
  const { problems } = await read("GET /admin/settings/bot-check", shape);
  return problems.map((detail) => ({
    kind: "bot_check",
    severity: "error",
    title: "Public endpoints cannot be used",
    detail,
    script_id: null,
    at: null,
  }));
}

async function refusedTools(read: Read): Promise<Item[]> {
  const tool = z.object({
    name: z.string(),
    refused: z.boolean(),
    registrationError: z.string().nullable(),
    scriptId: z.string().nullable(),
  });
  const { endpoints } = await read("GET /admin/mcp/status", z.object({ endpoints: z.array(tool) }));
  return endpoints
    .filter(({ refused }) => refused)
    .map(({ name, registrationError, scriptId }) => ({
      kind: "refused_tool",
      severity: "error",
      title: `The tool "${name}" is not registered`,
      detail: registrationError ?? "",
      script_id: scriptId,
      at: null,
    }));
}

async function failingSchedules(read: Read): Promise<Item[]> {
  const schedule = z.object({
    script_id: z.string(),
    script_name: z.string(),
    last_run: z.object({ error: z.string().nullable(), finished_at: z.string().nullable() }),
  });
  const schedules = await readAll(read, "GET /portal/schedules", schedule, { failing: true });
  return schedules.map(({ script_id, script_name, last_run }) => ({
    kind: "failing_schedule",
    severity: "error",
    title: `The last scheduled run of ${script_name} failed`,
    detail: last_run.error ?? "",
    script_id,
    at: last_run.finished_at,
  }));
}

async function expiringKeys(read: Read, now: number): Promise<Item[]> {
  const key = z.object({
    name: z.string(),
    user_email: z.string(),
    expires_at: z.string().nullable(),
  });
  const keys = await readAll(read, "GET /admin/api-keys", key);
  return keys.flatMap(({ name, user_email, expires_at }) => {
    const left = expires_at ? Date.parse(expires_at) - now : Infinity;
    if (left <= 0 || left > KEY_WARNING_MS) return [];
    return {
      kind: "expiring_key",
      severity: "warning",
      title: `The API key "${name}" expires soon`,
      detail: `It belongs to ${user_email}.`,
      script_id: null,
      at: expires_at,
    };
  });
}

async function libraryUpdates(read: Read): Promise<Item[]> {
  const script = z.object({ id: z.string(), name: z.string(), libraries: z.array(pinnedLibrary) });
  const { items } = await read("GET /portal/library-updates", pageOf(script));
  return items.map(({ id, name, libraries }) => ({
    kind: "library_update",
    severity: "info",
    title: `${name} loads a library that has a newer version`,
    detail: libraries
      .map((pin) => `${pin.name}: version ${pin.version} of ${pin.latest_version}.`)
      .join(" "),
    script_id: id,
    at: null,
  }));
}

export function attentionOperations(invoker: Invoker, clock: Clock) {
  return {
    "GET /portal/attention": operation({
      summary: "List what is broken or soon will be, the most serious first",
      permission: "scripts",
      input: z.strictObject({}),
      output: pageOf(attentionItem),
      run: async (_input, actor, context) => {
        const read: Read = async (route, shape, input = {}) =>
          shape.parse(await invoker.invoke(route, input, actor, context));
        const admin = isAdmin(actor);
        const lists = await Promise.all([
          admin ? botCheckProblems(read) : [],
          admin ? refusedTools(read) : [],
          failingSchedules(read),
          admin ? expiringKeys(read, clock.now()) : [],
          libraryUpdates(read),
        ]);
        return { items: lists.flat(), next_cursor: null };
      },
    }),
  } satisfies OperationTable;
}
