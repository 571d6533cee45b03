import { z } from "zod";
import { CSV_TYPE } from "@/lib/kernel/base/csv";
import { PorticoError } from "@/lib/kernel/base/errors";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import { Download, operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf, paging, timestamp, toPage } from "@/lib/kernel/operations/schemas";
import { auditCsv } from "./audit-csv";
import type { Audit } from "./audit-event";
import { EVENT_ID, findEvent, searchEvents, type StoredEvent } from "./audit-search";

const eventSchema = z.object({
  id: z.string(),
  occurred_at: timestamp,
  source: z.string(),
  event_kind: z.string(),
  tool_name: z.string(),
  principal: z.string(),
  session_id: z.string(),
  user_id: z.string().nullable(),
  success: z.boolean().nullable().describe("Null for a write whose outcome is not known."),
  error: z.string().nullable(),
  duration_ms: z.number().nullable(),
  parameters: z.record(z.string(), z.unknown()),
});

const exactText = z
  .string()
  .max(320)
  .regex(/^[^\0]*$/, "Must not hold a NUL character")
  .transform((text) => text || undefined)
  .optional();

/** A bare date is a UTC day, and `intoDayMs` says which moment of it is meant. */
function instant(intoDayMs: number): z.ZodOptional<z.ZodType<Date, string>> {
  const error = "Must be a date, or a time such as 2030-01-31T09:00:00Z (write + as %2B)";
  return z
    .union([z.iso.datetime({ offset: true, error }), z.iso.date({ error })], { error })
    .transform((text) => new Date(Date.parse(text) + (text.includes("T") ? 0 : intoDayMs)))
    .optional();
}

const filters = {
  source: exactText,
  event_kind: exactText,
  tool_name: exactText,
  principal: exactText,
  session_id: exactText.describe("One request's rows: its X-Request-Id."),
  success: z.stringbool().optional(),
  from: instant(0),
  to: instant(DAY_MS - 1),
};

function present(event: StoredEvent): z.output<typeof eventSchema> {
  return {
    ...event,
    occurred_at: event.occurred_at.toISOString(),
    parameters: JSON.parse(event.parameters) as Record<string, unknown>,
  };
}

export function auditOperations(db: Database, audit: Audit) {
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
      async run({ cursor, limit, format, ...filter }, _actor, { accept }) {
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
