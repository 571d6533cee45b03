import { z } from "zod";
import { RouteTable } from "@/lib/kernel/api/route-table";
import { CSV_TYPE } from "@/lib/kernel/base/csv";
import { PorticoError } from "@/lib/kernel/base/errors";
import { DAY_MS, MINUTE_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import { Download, operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf, paging, timestamp, toPage } from "@/lib/kernel/operations/schemas";
import { auditCsv } from "./audit-csv";
import type { Audit } from "./audit-event";
import { EVENT_ID, findEvent, searchEvents, type StoredEvent } from "./audit-search";
import { actionFilter } from "./shown-action";

const eventSchema = z.object({
  id: z.string(),
  occurred_at: timestamp,
  source: z.string(),
  event_kind: z.string(),
  tool_name: z.string(),
  principal: z.string(),
  session_id: z.string(),
  user_id: z.string().nullable(),
  caller: z.string().nullable().describe("The e-mail address of the user who made the call."),
  key_id: z.string().nullable().describe("The API key that they made it with."),
  success: z.boolean().nullable().describe("Null for a write whose outcome is not known."),
  error: z.string().nullable(),
  duration_ms: z.number().nullable(),
  parameters: z.record(z.string(), z.unknown()),
});

const exactText = z
  .string()
  .trim()
  .max(320)
  .regex(/^[^\0]*$/, "Must not hold a NUL character")
  .transform((text) => text || undefined)
  .optional();

/** A bare date is a UTC day. The `last` moment of a day or a minute is its last millisecond. */
function momentOf(text: string, which: "first" | "last"): Date {
  const isMinute = /T\d\d:\d\d(?!:)/.test(text);
  const lengthMs = !text.includes("T") ? DAY_MS : isMinute ? MINUTE_MS : 1;
  return new Date(Date.parse(text) + (which === "last" ? lengthMs - 1 : 0));
}

function instant(which: "first" | "last"): z.ZodOptional<z.ZodType<Date, string>> {
  const error = "Must be a date, or a time such as 2030-01-31T09:00:00Z (write + as %2B)";
  const times = [null, -1].map((precision) => z.iso.datetime({ offset: true, precision, error }));
  return z
    .string()
    .trim()
    .pipe(z.union([...times, z.iso.date({ error })], { error }))
    .transform((text) => momentOf(text, which))
    .optional();
}

const filters = {
  source: exactText,
  event_kind: exactText,
  tool_name: exactText.describe("For a REST call, its route, with or without its values put in."),
  principal: exactText,
  caller: exactText.describe("A user's e-mail address."),
  key_id: exactText,
  session_id: exactText.describe("One request's rows: its X-Request-Id."),
  success: z.stringbool().optional(),
  from: instant("first"),
  to: instant("last"),
};

function present(event: StoredEvent): z.output<typeof eventSchema> {
  return {
    ...event,
    occurred_at: event.occurred_at.toISOString(),
    parameters: JSON.parse(event.parameters) as Record<string, unknown>,
  };
}

/** `allOperations` is whole only once every feature has been built. */
export function auditOperations(db: Database, audit: Audit, allOperations: () => OperationTable) {
  let routes: RouteTable | undefined;
  /** Puts this replica's latest rows in the answer. A log that cannot be written can still be read. */
  const catchUp = (): Promise<void> => audit.flush().catch(() => {});

  return {
    "GET /admin/audit": operation({
      summary: "Search the audit log, newest first, or export it as CSV",
      permission: "admin",
      input: z.strictObject({
        ...filters,
        ...paging,
        cursor: z.string().regex(EVENT_ID, "Must be the next_cursor of a page").optional(),
        format: z
          .enum(["json", "csv"])
          .optional()
          .describe("`csv`, like `Accept: text/csv`, gives every matching row, with no paging."),
      }),
      output: z.union([pageOf(eventSchema), z.instanceof(Download)]),
      async run({ cursor, limit, format, ...given }, _actor, { accept }) {
        routes ??= new RouteTable(allOperations());
        const caller = given.caller?.toLowerCase();
        const filter = { ...given, caller, ...actionFilter(given.tool_name, routes) };
        await catchUp();
        if (format ? format === "csv" : accept?.toLowerCase().startsWith("text/csv")) {
          return new Download("audit.csv", CSV_TYPE, auditCsv(db, filter));
        }
        const events = await searchEvents(db, filter, cursor, limit + 1);
        return toPage(events.map(present), limit, (last) => last.id);
      },
    }),

    "GET /admin/audit/events/{id}": operation({
      summary: "Read one audit row",
      permission: "admin",
      input: z.strictObject({ id: z.string() }),
      output: eventSchema,
      async run({ id }) {
        const event = EVENT_ID.test(id) ? await findEvent(db, id) : undefined;
        if (!event) throw new PorticoError("not_found", "There is no such audit row.");
        return present(event);
      },
    }),
  } satisfies OperationTable;
}
