import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { systemClock } from "@/lib/kernel/base/clock";
import { createLogger } from "@/lib/kernel/telemetry/logger";
import type { AuditEvent } from "./audit-event";
import { AuditWriter } from "./audit-writer";

const event: AuditEvent = {
  source: "script",
  eventKind: "tool_call",
  toolName: "sql_execute",
  principal: "script:orders",
  sessionId: "request",
  success: true,
};

function setUp(maxBytes?: number) {
  const table = { down: false, inserts: [] as { at: number; rows: any[] }[] };
  const store = async (rows: any[]) => {
    await new Promise((resolve) => setTimeout(resolve, 30));
    if (table.down) throw new Error("connection refused");
    table.inserts.push({ at: Date.now(), rows: [...rows] });
  };
  const writer = new AuditWriter(store, systemClock, createLogger("silent"), maxBytes);
  return { table, writer, stored: () => table.inserts.flatMap((insert) => insert.rows) };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a steady stream goes in few inserts, and no row waits more than 250 ms", async () => {
  const { table, writer, stored } = setUp();
  for (let n = 0; n < 1000; n++) {
    writer.record(event);
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(250);
  expect(stored()).toHaveLength(1000);
  expect(table.inserts.length).toBeLessThan(12);
  for (const { at, rows } of table.inserts) expect(at - rows[0].occurredAt).toBeLessThan(250);
});

test("writes that begin together share an insert, and each waits for it", async () => {
  const { table, writer } = setUp();
  const begun = vi.fn();
  for (let n = 0; n < 5; n++) void writer.recordBefore(event).then(begun);
  await vi.advanceTimersByTimeAsync(20);
  expect(begun).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(20);
  expect(begun).toHaveBeenCalledTimes(5);
  expect(table.inserts).toHaveLength(1);
});

test("while the database is down it refuses new work, and afterwards has lost nothing", async () => {
  const { table, writer, stored } = setUp(3000);
  table.down = true;
  const refused = expect(writer.recordBefore(event)).rejects.toMatchObject({ status: 503 });
  await vi.advanceTimersByTimeAsync(50);
  await refused;
  let recorded = 0;
  for (; writer.hasRoom(); recorded++) writer.record({ ...event, sessionId: "queued" });
  expect(() => writer.requireRoom()).toThrow(/behind/);
  await vi.advanceTimersByTimeAsync(2000);

  table.down = false;
  await vi.advanceTimersByTimeAsync(500);
  expect(stored().filter((row) => row.sessionId === "queued")).toHaveLength(recorded);
  expect(stored()[1]).toMatchObject({ serial: stored()[0].serial, success: false });
  expect(writer.hasRoom()).toBe(true);
});
