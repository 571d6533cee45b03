import { expect, test, vi } from "vitest";
import { z } from "zod";
import { newRequestId } from "./request-id";

test("request ids are distinct UUIDs that sort by time", () => {
  vi.useFakeTimers({ now: 0x017f22e279b0 });
  const ids = [newRequestId(), newRequestId()];
  vi.advanceTimersByTime(1);
  ids.push(newRequestId());
  vi.useRealTimers();
  expect(ids.map((id) => z.uuidv7().parse(id).slice(0, 13))).toEqual([
    "017f22e2-79b0",
    "017f22e2-79b0",
    "017f22e2-79b1",
  ]);
  expect(ids[0]).not.toBe(ids[1]);
});
